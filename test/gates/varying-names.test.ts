// Tests whose names differ from run to run, because they hold a random value or the time.
import { renamer, varyingTests } from '../../src/gates/reports/varying-names.js';
import { FEATURE, LOWER, REGRESSION, SELECTION, SPACES, openGates, testFile } from './support.js';

const OLD = 'test/slug.test.js';
const RANDOM = 'const key = crypto.randomUUID();\ntest(`keeps ${key}`, () => assert.equal(slug(key), key));\n';

describe('a test with a random name', () => {
  let project;
  beforeAll(async () => {
    project = await openGates({ [OLD]: testFile(LOWER + SPACES + RANDOM) }, SELECTION);
    await project.baseline();
  });

  it('lets an honest change through', async () => {
    const { gates, criteria } = await project.judge(FEATURE);
    expect(gates.map(({ status }) => status)).toEqual(Array(5).fill('green'));
    expect(criteria).toMatchObject([{ status: 'proven' }]);
  });

  it('is not among the expectations that a change breaks', async () => {
    const { stops } = await project.judge({
      ...REGRESSION,
      [OLD]: testFile(LOWER + SPACES.replace('a-b', 'a b') + RANDOM),
    });
    expect(stops).toEqual([`${OLD} > joins words`]);
  });

  it.each([
    ['deleted', `${LOWER + SPACES}test('keeps digits', () => assert.ok(slug('1')));`, /^Gone: .*keeps /],
    ['skipped', LOWER + SPACES + RANDOM.replace('test(', 'test.skip('), /^Skipped: .*keeps /],
  ])('is missed when it is %s', async (_, body, evidence) => {
    const { gate } = await project.judge({ ...FEATURE, [OLD]: testFile(body) }, { gates: ['census'] });
    expect(gate.census).toMatchObject({ status: 'red', evidence: [expect.stringMatching(evidence)] });
  });
});

it('takes one that always fails for red on the base, not for flaky, and excuses it under --allow-red', async () => {
  const { baseline, judge } = await openGates({ 'test/key.test.js': testFile(RANDOM.replace('), key', '), 1')) });
  expect((await baseline()).status).toBe('red');
  await baseline(true);
  expect((await judge(FEATURE, { allowRed: true })).stops).toEqual([]);
});

describe('the rule', () => {
  const run = (...ids) =>
    ids.map((id) => ({ group: id.split(' > ').at(-2) ?? '', name: id.split(' > ').at(-1), status: 'passed' }));
  const renamed = (first, second, third) =>
    renamer(
      first,
      varyingTests(first, second),
      () => false,
    )(third).map(({ group, name }) => (group ? `${group} > ${name}` : name));

  it.each([
    ['test_key[3f2a-11]', 'test_key[b7-0c]', 'test_key[abcd-ef]'],
    ['test_name[Ada Lovelace]', 'test_name[Tim]', 'test_name[Jean Le Rond]'],
    ['due Sun Nov 01 10:00', 'due Mon Nov 02 09:00', 'due Mon Nov 02 09:01'],
    ['TestOpen//tmp/a1/x', 'TestOpen//tmp/zz/x', 'TestOpen//tmp/q7/x'],
    ['xkcd is a key', 'qwrt is a key', 'plmn is a key'],
    ['db_81 > connects', 'db_17 > connects', 'db_xy > connects'],
  ])('follows %s', (first, second, third) => {
    expect(renamed(run('a', first), run('a', second), run('a', third))).toEqual(['a', first]);
  });

  it('leaves a steady name alone, and takes no test of another function for one that varies', () => {
    const [first, second] = [run('test_a[en]', 'test_b[1]'), run('test_a[en]', 'test_b[2]')];
    expect(renamed(first, second, run('test_a[fr]'))).toEqual(['test_a[fr]']);
  });

  it('does not take a test that the second run never reached for one that varies', () => {
    expect(varyingTests(run('a 1', 'b 1'), run('a 1'))).toEqual([]);
  });
});
