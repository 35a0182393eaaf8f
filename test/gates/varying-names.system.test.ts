// Tests whose names differ from run to run, because they hold a random value or the time.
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
