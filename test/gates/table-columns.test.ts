import { takeCensus } from '../../src/gates/census/compare.js';
import { readTestFile } from '../../src/gates/test-files/declarations.js';

const file = 'test_add.py';
const table = (names: string, rows: string) =>
  readTestFile(
    file,
    `@pytest.mark.parametrize("${names}", [${rows}])\ndef test_adds(${names}):\n    assert add(a, 1) == b\n`,
  );
const report = (...rows: string[]) =>
  rows.map((row) => ({ file, group: '', name: `test_adds[${row}]`, status: 'passed' }));

it('follows the rows of a table that gains a column, and notices one that goes', async () => {
  const files = { before: [await table('a,b', '(1, 2), (5, 6)')], after: [await table('a,b,c', '(1, 2, 0)')] };
  expect(takeCensus(report('1-2', '5-6'), report('1-2-0'), files)).toMatchObject({
    renames: [{ from: { name: 'test_adds[1-2]' }, altered: false }],
    vanished: [{ name: 'test_adds[5-6]' }],
  });
});
