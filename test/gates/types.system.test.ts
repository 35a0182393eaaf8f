// Changes that only a type checker can tell, with the real one.
import { resolve } from 'node:path';
import { LOWER, SELECTION, openGates, testFile } from './support.js';

const TSC = `node '${resolve('node_modules/typescript/bin/tsc')}'`;
const CHECK = `${TSC} --noEmit --checkJs --skipLibCheck --module nodenext --lib es5 node.d.ts test/*.js`;
const NEW = 'test/glue.test.js';

const sourceWith = (type) =>
  `/** @param {string} text\n * @param {${type}} glue */\nexport const slug = (text, glue = '-') => text.toLowerCase().replace(' ', glue);\n`;
const calling = (glue) => testFile(`${LOWER}test('joins', () => assert.ok(slug('a b', ${glue})));`);
const refusing = (glue) =>
  testFile(`test('refuses other glue', () => {\n  // @ts-expect-error\n  slug('a b', ${glue});\n});`);

const BASE = {
  'node.d.ts': "declare module 'node:test';\ndeclare module 'node:assert';\n",
  'src/slug.js': sourceWith('string'),
  'test/slug.test.js': calling("'+'"),
};
/** The old test's types break, so it changes too. */
const NARROWED = { 'src/slug.js': sourceWith("'-' | '_'"), 'test/slug.test.js': calling("'_'") };

let project;
beforeAll(async () => (project = await openGates(BASE, { ...SELECTION, check_commands: [CHECK] })));

it('takes type assertions that a check rejects without the change as weak proof, each file on its own', async () => {
  const other = 'test/glue.types.js';
  const typesOnly = "import { slug } from '../src/slug.js';\n// @ts-expect-error\nslug('a', '/');\n";
  const covers = [NEW, other].map((file, index) => ({ criterion: index + 1, files: [file] }));
  const changes = { ...NARROWED, [NEW]: refusing("'+'"), [other]: typesOnly };
  const { red, criteria, warnings } = await project.judge(changes, { covers });
  expect(red).toEqual([]);
  expect(criteria).toMatchObject(
    Array(2).fill({ status: 'weak', tests: [{ before: 'failed a check', after: 'passed' }] }),
  );
  expect(warnings).toEqual([NEW, other].map((file) => `${file} proves types alone, and nothing that the code does.`));
});

const HELPER = {
  'test/helper.js': "export const ONE = 1;\nexport const PLUS = '+';\n// @ts-expect-error\nexport const no = 'a'.no;\n",
};
const refusingHelpers = (glue, from = './helper.js') =>
  refusing(glue).replace('\n', `\nimport { ${glue} } from '${from}';\n`);

it('keeps a new helper that the test imports', async () => {
  const changes = { ...NARROWED, ...HELPER, [NEW]: refusingHelpers('PLUS') };
  expect(await project.judge(changes, { cites: [NEW] })).toMatchObject({ red: [], criteria: [{ status: 'weak' }] });
});

it('does not take a line that is blamed with the change too', async () => {
  const manifest = JSON.stringify({ type: 'module', imports: { '#helper': './test/helper.js' } });
  const aliased = await openGates({ ...BASE, 'package.json': manifest }, { ...SELECTION, check_commands: [CHECK] });
  const changes = { 'src/slug.js': `// Narrower.\n${BASE['src/slug.js']}`, ...HELPER };
  const { red } = await aliased.judge({ ...changes, [NEW]: refusingHelpers('ONE', '#helper') }, { cites: [NEW] });
  expect(red).toEqual(['fails-before']);
});

it('makes no mutant of what only the type checker notices', async () => {
  const changes = { ...NARROWED, 'src/kinds.d.ts': 'export type Kind = 1;\n', [NEW]: refusing("'+'") };
  const { warnings } = await project.judge(changes, { cites: [NEW], budget: 120 });
  expect(warnings).toEqual([expect.stringContaining('proves types alone')]);
});

const STUB = { 'src/slug.js': `${sourceWith('string')}export const cut = () => 1;\n` };
const HOLDS_ANYWAY = "// @ts-expect-error\nslug('a', 1);\n";

it.each([
  ['that held before', { ...NARROWED, [NEW]: refusing('1') }],
  [
    'beside a missing import',
    { ...STUB, [NEW]: testFile(`${HOLDS_ANYWAY}test('cuts', () => void cut());`, 'slug, cut') },
  ],
  [
    'beside a missing name that is never run',
    {
      ...STUB,
      [NEW]: testFile(`${HOLDS_ANYWAY}test('cuts', () => void (() => all.cut()));`).replace(
        '\n',
        "\nimport * as all from '../src/slug.js';\n",
      ),
    },
  ],
  ['in a skipped test', { ...NARROWED, [NEW]: refusing("'+'").replace('test(', 'test.skip(') }],
])('does not take one %s', async (_what, changes) => {
  const { red, warnings } = await project.judge(changes, { cites: [NEW] });
  expect(red).toEqual(['fails-before']);
  expect(warnings.join()).toContain('silences a checker');
});
