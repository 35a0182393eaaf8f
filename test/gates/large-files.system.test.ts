import { readTestFile } from '../../src/gates/test-files/declarations.js';
import { FEATURE, LOWER, NO_REPORT, SPACES, openGates, testFile } from './support.js';

const BIG = 'test/big.test.js';
const PADDING = `// ${'x'.repeat(600_000)}\n`;
const OWN = "test('keeps digits', () => {\n  assert.equal(slug('42'), '42');\n});\n";
const gates = ['census'];

describe('without a report, a test file over 500 KB', () => {
  let project;
  beforeAll(async () => {
    project = await openGates({ [BIG]: testFile(PADDING + OWN + SPACES) }, NO_REPORT);
    await project.baseline();
  });

  it.each([
    ['is deleted', null],
    ['loses a test', testFile(PADDING + SPACES)],
    ['skips a test', testFile(PADDING + OWN.replace('test(', 'test.skip(') + SPACES)],
  ])('turns the census red when it %s', async (_, text) => {
    const { gate } = await project.judge({ ...FEATURE, [BIG]: text }, { gates });
    expect(gate.census).toMatchObject({
      status: 'red',
      evidence: expect.arrayContaining([expect.stringContaining('keeps digits')]),
    });
  });

  it('may come from a small one that grows, or holds a NUL', async () => {
    const grown = { 'test/slug.test.js': testFile(`${PADDING}// \0\n${LOWER}${SPACES}`) };
    expect((await project.judge({ ...FEATURE, ...grown }, { gates })).red).toEqual([]);
  });
});

it('tells the verifier of source that is too large to be searched for faked work', async () => {
  const { baseline, judge } = await openGates();
  await baseline();
  const { warnings } = await judge({ ...FEATURE, 'src/table.js': PADDING }, { gates });
  expect(warnings).toEqual([expect.stringMatching(/^src\/table.js is too large/)]);
});

it('reads a file that holds a string of 20 MB', async () => {
  const text = `const data = "${'x'.repeat(20_000_000)}";\n${OWN}`;
  expect((await readTestFile(BIG, text)).tests).toMatchObject([{ title: 'keeps digits', literals: ['42', '42'] }]);
});
