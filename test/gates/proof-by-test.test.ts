import {
  ACCENTS,
  FEATURE,
  LOWER,
  PROJECT,
  REPORTING,
  SELECTION,
  TO_DASHES,
  TO_LOWER,
  TO_PLAIN,
  openGates,
  source,
  testFile,
  manifest,
  NO_REPORT,
} from './support.js';

const NEW = 'test/accents.test.js';
const gates = ['fails-before'];
const NEVER_BUILT = "test('limits the length', () => {\n  assert.ok(slug('a').length < 60);\n});\n";
const cover = (criterion, tests, more = {}) => ({ criterion, files: [NEW], tests, ...more });
const statuses = ({ criteria }) => criteria.map(({ status }) => status);

describe('two criteria in one file, of which one was never built', () => {
  const change = { ...FEATURE, [NEW]: testFile(ACCENTS + NEVER_BUILT) };
  let project;
  beforeAll(async () => (project = await openGates({}, SELECTION)));
  const judge = (covers, more) => project.judge(change, { gates, covers, ...more });

  it('is red for the one whose test passes either way', async () => {
    const proof = await judge([cover(1, ['drops accents']), cover(2, ['limits the length'])]);
    expect([proof.red, statuses(proof)]).toEqual([gates, ['proven', 'unproven']]);
    expect(proof.criteria[1].tests).toEqual([
      { file: NEW, test: 'limits the length', before: 'passed', after: 'passed' },
    ]);
  });

  it('passes once that one is marked, and shows a criterion with no cover as unproven', async () => {
    const covers = [cover(1, [`${NEW} > drops accents`]), cover(2, ['limits the length'], { preserves: true })];
    const proof = await judge(covers, { criteria: 3 });
    expect([proof.red, statuses(proof), proof.warnings]).toEqual([[], ['proven', 'preserved', 'unproven'], []]);
  });

  it('is weak for both if only the file is cited, or a name that no test has', async () => {
    const proof = await judge([cover(1), cover(2, ['no such test'])]);
    expect([proof.red, statuses(proof)]).toEqual([[], ['weak', 'weak']]);
    expect(proof.warnings).toEqual([expect.stringContaining('"no such test"')]);
  });

  it('is weak for a name that no test has, even if no other criterion cites the file', async () => {
    expect(statuses(await judge([cover(1, ['no such test'])]))).toEqual(['weak']);
    expect(statuses(await judge([cover(1)]))).toEqual(['proven']);
  });

  it('shows a test that both name as shared', async () => {
    const { criteria, warnings } = await judge([cover(1, ['drops accents']), cover(2, ['drops accents'])]);
    expect(criteria.map(({ tests }) => tests[0].shared_with)).toEqual([[{ criterion: 2 }], [{ criterion: 1 }]]);
    expect(warnings).toHaveLength(2);
  });
});

describe('tests that use a new name', () => {
  const UP = 'export function up(text) {\n  return text.toUpperCase();\n}\n';
  const UPS = "test('ups', () => {\n  assert.equal(up('a'), 'A');\n});\n";
  let judge;
  beforeAll(async () => ({ judge } = await openGates({}, { test_selection_command: `${REPORTING} {test}` })));

  it('may assert through a helper of their own', async () => {
    const tests =
      "function assertUp(a, b) {\n  assert.equal(up(a), b);\n}\ntest('ups', () => {\n  assertUp('a', 'A');\n});";
    expect((await judge({ 'src/up.js': UP, [NEW]: testFile(tests, 'up', '../src/up.js') }, { gates })).red).toEqual([]);
  });

  it('do not prove a criterion by old behaviour that a mutant breaks', async () => {
    const old = "test('drops accents', () => {\n  assert.equal(slug('Cafe'), 'cafe');\n});\n";
    const change = {
      'src/slug.js': PROJECT['src/slug.js'].replace('text.toLowerCase()', 'text.trim().toLowerCase()') + UP,
      [NEW]: testFile(UPS + old, 'slug, up'),
    };
    const covers = [cover(1, ['ups']), cover(2, ['drops accents'])];
    expect(statuses(await judge(change, { gates, covers, budget: 120 }))).toEqual(['proven', 'weak']);
  });

  it('do not prove an empty function by failing to find it', async () => {
    const tests =
      UPS.replace("up('a')", "all.up('a')") + "test('cuts', () => {\n  assert.notEqual(all.cut('abc'), 'abc');\n});\n";
    const change = {
      'src/slug.js': `${PROJECT['src/slug.js']}${UP}export function cut() {}\n`,
      [NEW]: `import * as all from '../src/slug.js';\n${testFile(tests)}`,
    };
    const covers = [cover(1, ['ups']), cover(2, ['cuts'])];
    expect(statuses(await judge(change, { gates, covers, budget: 120 }))).toEqual(['proven', 'weak']);
  });
});

describe('mutants', () => {
  const FEE = 'export function fee(n) {\n  if (n < 10) return 0;\n  return 5;\n}\n';
  const tests = (...cases) => testFile(cases.join(''), 'fee', '../src/fee.js');
  const test = (title, body) => `test('${title}', () => {\n  ${body};\n});\n`;
  const [SMALL, LARGE] = [test('small', 'assert.equal(fee(1), 0)'), test('large', 'assert.equal(fee(50), 5)')];

  it('prove the tests of a new module that catch one, and name what survives', async () => {
    const { judge } = await openGates({}, { test_selection_command: `${REPORTING} {test}` });
    const change = { 'src/fee.js': FEE, [NEW]: tests(SMALL, LARGE, test('runs', 'fee(1)')) };
    const covers = [cover(1, ['small']), cover(2, ['large']), cover(3, ['runs'])];
    const proof = await judge(change, { gates, covers, budget: 120 });
    expect(statuses(proof)).toEqual(['proven', 'proven', 'weak']);
    expect(proof.mutants).toEqual({
      tried: 7,
      caught: 5,
      survived: ['n <= 10', 'n < 11'].map((to) => ({ path: 'src/fee.js', line: 2, from: 'n < 10', to })),
    });
    expect(proof.warnings).toContain('src/fee.js:2: no test fails when `n < 10` becomes `n <= 10`');
    expect(statuses(await judge(change, { gates, covers }))).toEqual(['weak', 'weak', 'weak']);
  });

  it('count as caught when another test of that code notices', async () => {
    const old = { 'src/slug.js': source(TO_LOWER), 'test/slug.test.js': testFile(LOWER) };
    const { judge } = await openGates(old, SELECTION);
    const change = {
      'src/slug.js': source(TO_PLAIN.replace(/\.replace.*/, ".replace('\u0301', '');"), TO_LOWER, TO_DASHES),
      [NEW]: testFile(ACCENTS),
      'test/spaces.test.js': testFile(test('joins', "assert.equal(slug('a b'), 'a-b')")),
    };
    const { mutants } = await judge(change, { gates, budget: 120 });
    expect(mutants.survived.filter(({ line }) => line === 4)).toEqual([]);
    const { mutants: without } = await judge({ ...change, 'test/spaces.test.js': '' }, { gates, budget: 120 });
    expect(without.survived).toContainEqual(expect.objectContaining({ line: 4, to: 'nothing' }));
  });
});

describe('a fix whose old tests cover the same line', () => {
  const half = (value) => `export function half(n) {\n  return ${value};\n}\n`;
  const tests = (more = '') =>
    testFile(`test('even', () => assert.equal(half(4), 2));\n${more}`, 'half', '../src/half.js');
  const survivors = async (value, assertion) => {
    const { judge } = await openGates({ 'src/half.js': half('n / 2'), [NEW]: tests() }, SELECTION);
    const change = { 'src/half.js': half(value), [NEW]: tests(`test('odd', () => ${assertion});`) };
    const { mutants } = await judge(change, { gates, budget: 120, noFailingTest: 'It may be a refactoring' });
    return mutants.survived.filter(({ to }) => to.includes('difference')).map(({ from }) => from);
  };

  it('leaves a survivor if its test only rules out the old result', async () => {
    expect(await survivors('Math.floor(n / 2)', 'assert.notEqual(half(3), 1.5)')).toEqual(['Math.floor(n / 2)']);
    expect(await survivors('Math.floor(n / 2)', 'assert.equal(half(3), 1)')).toEqual([]);
  });

  it('leaves none where the line does the same as before', async () => {
    expect(await survivors('n * 0.5', 'assert.notEqual(half(3), 1)')).toEqual([]);
  });
});

it('takes no test for proof that fails only because a newer dependency breaks the old source', async () => {
  const version = (number) => manifest({}, { api: number });
  const code = (number) =>
    `import { readFileSync } from 'node:fs';\nexport const works = JSON.parse(readFileSync('package.json')).api === ${number};\n`;
  const { judge } = await openGates({ 'package.json': version(1), 'src/api.js': code(1) });
  const judged = (assertion, more = '') =>
    judge(
      {
        'package.json': version(2),
        'src/api.js': code(2) + more,
        [NEW]: `import * as api from '../src/api.js';\n${testFile(`test('works', () => ${assertion});`)}`,
      },
      { gates },
    );
  expect((await judged('assert.ok(api.works)')).red).toEqual(['fails-before']);
  expect(statuses(await judged('assert.equal(api.more, 2)', 'export const more = 2;\n'))).toEqual(['proven']);
});

it('proves a change by its own files where the suite is red on the base and has no report', async () => {
  const broken = { 'test/broken.test.js': testFile("test('broken', () => assert.fail());") };
  const { judge } = await openGates(broken, { ...NO_REPORT, ...SELECTION });
  const proof = await judge(FEATURE, { gates, allowRed: true, budget: 120 });
  expect(statuses(proof)).toEqual(['proven']);
  expect(proof.mutants.caught).toBeGreaterThan(0);
  const cited = await judge(FEATURE, { gates, allowRed: true, budget: 120, cites: ['test/broken.test.js'] });
  expect(statuses(cited)).toEqual(['unproven']);
});
