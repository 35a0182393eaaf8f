// Tests whose names differ from run to run, because they hold a random value or the time.
import { renamer, varyingTests } from '../../src/gates/reports/varying-names.js';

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
