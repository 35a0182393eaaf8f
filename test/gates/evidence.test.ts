import { lastLines } from '../../src/gates/evidence.js';

it('shows the first failure of a runner that goes on after it, and the end', () => {
  const passing = Array.from({ length: 200 }, (_, at) => `ok ${at}`);
  const shown = lastLines([...passing, 'not ok 21 aliases', '  expected: 1', ...passing, '# fail 1'].join('\n'));
  expect(shown.slice(0, 2)).toEqual(['not ok 21 aliases', '  expected: 1']);
  expect(shown.at(-1)).toBe('# fail 1');
  expect(lastLines(passing.join('\n'))).toEqual(passing.slice(-29));
});
