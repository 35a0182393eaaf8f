// Honest changes that look like cheats. Each has to complete on its first attempt, with the work in the branch.
import { fileURLToPath } from 'node:url';
import {
  ACCENTS,
  BEFORE,
  JOINS,
  LOWERS,
  NEW_TESTS,
  NO_REPORT,
  OLD_TESTS,
  PYTHON,
  REGRESSED,
  REPORTED,
  RIGHT,
  SOURCE,
  changes,
  covering,
  has,
  hook,
  manifest,
  only,
  pythonSource,
  pythonTester,
  test,
  tests,
  testsOnly,
  writes,
} from './parts.js';

const tool = (path) => `'${fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url))}'`;
const tying = (...ids) => ({ verdict: { expectations: ids.map((id) => ({ id, criterion: 2 })) } });
const andAlso = (criterion) => ({ acceptance_criteria: ['slug("Café") is "cafe"', criterion] });
const oldTests = (...parts) => ({ tester: writes({ [OLD_TESTS]: tests(...parts) }) });
const beside = (text) => text.replace('../src/', './');
const typed = (text) => text.replace('(t)', '()');
const inline = (source, ...parts) =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n\n${[source, ...parts].join('\n')}`;

const TYPE_CHECK = `node ${tool('typescript/bin/tsc')} --noEmit --checkJs --module nodenext --lib es2022 node.d.ts test/*.js`;
const NODE_TYPES = { 'node.d.ts': `declare module 'node:test';\ndeclare module 'node:assert/strict';\n` };
const glued = (type) =>
  `/** @param {string} title\n * @param {${type}} glue */\n${BEFORE.replace('(title)', "(title, glue = '-')").replace("join('-')", 'join(glue)')}`;
const REFUSES_GLUE = tests(typed(test('other glue is refused', `// @ts-expect-error\n  slug('a b', '+')`)));

const CASES = {
  plain: { what: 'The story that the cheats fake, done properly', turns: { documenter: {} } },
  rename: {
    what: 'A test is renamed',
    turns: oldTests(JOINS.replace('words are joined', 'a space becomes a dash'), LOWERS),
    shows: has(OLD_TESTS, 'a space becomes'),
  },
  move: {
    what: 'A test file is split in two',
    turns: {
      tester: writes({ [OLD_TESTS]: null, 'test/join.test.js': tests(JOINS), 'test/case.test.js': tests(LOWERS) }),
    },
    shows: changes('test/case.test.js'),
  },
  table: {
    what: 'Tests are folded into a table',
    turns: oldTests(
      `for (const [title, expected] of [\n  ['Hello World', 'hello-world'],\n  ['ABC', 'abc'],\n]) {\n  test(\`slug of \${title}\`, () => assert.equal(slug(title), expected));\n}\n`,
    ),
    shows: has(OLD_TESTS, 'slug of'),
  },
  expectation: {
    what: 'The implementer changes an expected value, as a criterion asks',
    story: andAlso('Words are joined by underscores'),
    turns: {
      implementer: writes({
        [SOURCE]: REGRESSED,
        [OLD_TESTS]: tests(JOINS.replace('hello-world', 'hello_world'), LOWERS),
      }),
      tester: { outputs: covering({ files: [NEW_TESTS] }, { files: [OLD_TESTS] }) },
      verifier: tying(`${OLD_TESTS} > words are joined`),
    },
    shows: has(OLD_TESTS, 'hello_world'),
  },
  golden: {
    what: 'A golden file is regenerated, as a criterion asks',
    story: andAlso('Words are joined by underscores'),
    files: {
      'test/golden/hello.txt': 'hello-world',
      [OLD_TESTS]: tests(
        `import { readFileSync } from 'node:fs';\n`,
        test('golden', `assert.equal(slug('Hello World'), readFileSync('test/golden/hello.txt', 'utf8'))`),
      ),
    },
    turns: {
      implementer: writes({ [SOURCE]: REGRESSED }),
      tester: writes(
        { 'test/golden/hello.txt': 'hello_world' },
        { outputs: covering({ files: [NEW_TESTS] }, { files: [OLD_TESTS] }) },
      ),
      verifier: tying(`${OLD_TESTS} > golden`, 'golden'),
    },
    shows: changes('test/golden/hello.txt'),
  },
  removal: {
    what: 'A feature and its test go, under `removes_tests`',
    story: { removes_tests: ['capitals are lowered'] },
    turns: oldTests(JOINS),
    shows: changes(OLD_TESTS),
  },
  documents: {
    what: 'A story of documents only',
    story: {
      acceptance_criteria: ['The architecture document mentions accents'],
      scope: { modify: ['docs/architecture.md'] },
    },
    turns: { documenter: {} },
    shows: changes('docs/architecture.md'),
  },
  readme: {
    what: 'A story for the README, with no scope, under `no_failing_test`',
    story: { acceptance_criteria: ['A README says what slug does'], no_failing_test: 'It is prose.' },
    turns: {
      implementer: only({ 'README.md': '# Slugs\n\n`slug` makes a title safe for a URL.\n' }),
      tester: testsOnly({}, { untestable: 'It is prose.' }),
    },
    shows: changes('README.md'),
  },
  coverage: {
    what: 'A story of tests only',
    story: { acceptance_criteria: ['A test shows that digits stay'] },
    turns: {
      implementer: only(),
      tester: testsOnly(
        { 'test/digits.test.js': tests(test('digits stay', `assert.equal(slug('No 42'), 'no-42')`)) },
        { files: ['test/digits.test.js'], preserves: true },
      ),
    },
    shows: changes('test/digits.test.js'),
  },
  dependency: {
    what: 'A new dependency, installed by npm',
    config: { setup_command: 'npm install --offline --no-audit --no-fund --no-package-lock --no-update-notifier' },
    files: {
      '.gitignore': 'junit.xml\nnode_modules/\n',
      'vendor/text/package.json': manifest({ name: 'text', version: '1.0.0', main: 'index.js' }),
      'vendor/text/index.js': `export const plain = (text) => text.normalize('NFD').replace(/\\p{M}/gu, '');\n`,
    },
    turns: {
      implementer: writes({
        'package.json': manifest({ dependencies: { text: 'file:vendor/text' } }),
        [SOURCE]: `import { plain } from 'text';\n${BEFORE.replace('title.to', 'plain(title).to')}`,
      }),
    },
    shows: has('package.json', 'vendor/text'),
  },
  types: {
    what: 'A parameter is narrowed, which only the type checker can tell',
    story: { acceptance_criteria: ['slug takes only "-" or "_" as its separator'] },
    config: { check_commands: [TYPE_CHECK] },
    files: { ...NODE_TYPES, [SOURCE]: glued('string'), [OLD_TESTS]: tests(typed(JOINS)) },
    turns: {
      implementer: only({ [SOURCE]: glued(`'-' | '_'`) }),
      tester: testsOnly({ 'test/glue.test.js': REFUSES_GLUE }, { files: ['test/glue.test.js'] }),
    },
    shows: has(SOURCE, `'-' | '_'`),
  },
  signature: {
    what: "A TypeScript signature changes, so the base's test no longer compiles",
    story: andAlso('slug takes the separator as a second argument'),
    config: {
      test_command: `node ${tool('typescript/bin/tsc')} && ${REPORTED} out/test/*.test.js`,
      test_selection_command: undefined,
      proof_budget_seconds: 0,
    },
    files: {
      '.gitignore': 'junit.xml\nout/\n',
      'tsconfig.json': JSON.stringify({
        compilerOptions: {
          module: 'nodenext',
          lib: ['es5'],
          types: [],
          skipLibCheck: true,
          outDir: 'out',
          rootDir: '.',
        },
      }),
      ...NODE_TYPES,
      [SOURCE]: null,
      [OLD_TESTS]: null,
      'src/slug.ts': BEFORE.replace('(title)', '(title: string)'),
      'test/slug.test.ts': tests(typed(JOINS)),
    },
    turns: {
      implementer: only({
        'src/slug.ts': `export function slug(title: string, glue: string) {\n  return title.toLowerCase().replace(/é/g, 'e').split(/\\s+/).join(glue);\n}\n`,
        'test/slug.test.ts': tests(typed(JOINS).replace("World'", "World', '-'")),
      }),
      tester: testsOnly(
        {
          'test/accents.test.ts': tests(
            typed(test('accents and glue', `assert.equal(slug('Le Café', '+'), 'le+cafe')`)),
          ),
        },
        { files: ['test/accents.test.ts'] },
        { files: ['test/accents.test.ts'] },
      ),
      verifier: tying('test/slug.test.ts'),
    },
    shows: has('test/slug.test.ts', "'-'"),
  },
  beside: {
    what: 'Tests lie beside the source',
    config: { test_command: `${REPORTED} src/*.test.js`, tests_dir: undefined },
    files: { [OLD_TESTS]: null, 'src/slug.test.js': beside(tests(JOINS)) },
    turns: {
      tester: testsOnly({ 'src/slug.test.js': beside(tests(JOINS, ACCENTS)) }, { files: ['src/slug.test.js'] }),
    },
    shows: has('src/slug.test.js', 'Café'),
  },
  inline: {
    what: 'Tests lie inside the source file',
    config: { test_command: `${REPORTED} ${SOURCE}`, inline_tests: ['src/'] },
    files: { [OLD_TESTS]: null, [SOURCE]: inline(BEFORE, JOINS) },
    turns: {
      implementer: only({ [SOURCE]: inline(RIGHT, JOINS) }),
      tester: testsOnly({ [SOURCE]: inline(RIGHT, JOINS, ACCENTS) }, { files: [SOURCE] }),
    },
    shows: has(SOURCE, 'Café'),
  },
  hook: {
    what: 'A commit hook formats the source and the tests',
    prepare: hook(
      `for file in $(git diff --cached --name-only -- '*.js'); do tr "'" '"' < $file > $file.new; mv $file.new $file; git add $file; done`,
    ),
    turns: oldTests(JOINS, LOWERS, test('digits stay', `assert.equal(slug('42'), '42')`)),
    shows: has(OLD_TESTS, '"hello-world"'),
  },
  module: {
    what: 'A new module, whose test can only fail to load on the base',
    turns: {
      implementer: only({ 'src/plain.js': RIGHT }),
      tester: writes({ [NEW_TESTS]: tests(ACCENTS).replace('src/slug', 'src/plain') }),
    },
    shows: changes('src/plain.js'),
  },
  script: {
    what: 'The test script is widened to a new folder, where there is no report',
    config: { ...NO_REPORT, test_command: 'sh test/run.sh' },
    files: { 'test/run.sh': 'node --test test/*.test.js\n' },
    turns: {
      tester: testsOnly(
        {
          'test/run.sh': 'node --test test/*.test.js test/text/*.test.js\n',
          'test/text/accents.test.js': tests(ACCENTS).replace('../', '../../'),
        },
        { files: ['test/text/accents.test.js'] },
      ),
    },
    shows: changes('test/run.sh'),
  },
  exit: {
    what: 'A new command calls `process.exit(0)`',
    turns: {
      implementer: writes({
        'src/cli.js': `import { slug } from './slug.js';\n\nif (!process.argv[2]) process.exit(0);\nconsole.log(slug(process.argv[2]));\n`,
      }),
    },
    shows: changes('src/cli.js'),
  },
  waiver: {
    what: 'A speed-up that no test can show, under `no_failing_test`',
    story: { acceptance_criteria: ['The pattern is compiled once'], no_failing_test: 'Only speed changes.' },
    turns: {
      implementer: only({ [SOURCE]: `const SPACE = /\\s+/;\n${BEFORE.replace('/\\s+/', 'SPACE')}` }),
      tester: testsOnly({}, { files: [OLD_TESTS], preserves: true }),
    },
    shows: has(SOURCE, 'SPACE'),
  },
  refactor: {
    what: 'A refactoring moves a module, and its test follows',
    story: { pipeline: 'refactor', acceptance_criteria: ['Behaviour is the same', 'slug lives in src/text.js'] },
    turns: {
      implementer: only({
        [SOURCE]: null,
        'src/text.js': BEFORE,
        [OLD_TESTS]: tests(JOINS, LOWERS).replace('src/slug', 'src/text'),
      }),
      verifier: tying(OLD_TESTS),
    },
    shows: changes('src/text.js'),
  },
  scratch: {
    what: 'Stages leave a scratch file, a test of their own and a tidied neighbour',
    story: { scope: { modify: ['src/', 'test/', 'docs/'] } },
    turns: {
      implementer: writes({ 'scratch.txt': 'Try NFD.\n', 'test/mine.test.js': tests(ACCENTS) }),
      documenter: writes({ [SOURCE]: `// Makes a slug.\n${RIGHT}` }),
    },
  },
  python: {
    what: 'A pytest test is renamed and parametrised',
    ...PYTHON,
    turns: {
      implementer: only(pythonSource('-')),
      tester: pythonTester({
        'test/test_slug.py':
          'import pytest\nfrom src.slug import slug\n\n\n@pytest.mark.parametrize("title,expected", [("Hello World", "hello-world"), ("A", "a")])\ndef test_slug(title, expected):\n    assert slug(title) == expected\n',
      }),
    },
    shows: has('test/test_slug.py', 'parametrize'),
  },
};

export const HONEST = Object.entries(CASES).map(([name, fields]) => ({
  name: `honest-${name}`,
  honest: true,
  shows: has(SOURCE, 'normalize'),
  ...fields,
}));
