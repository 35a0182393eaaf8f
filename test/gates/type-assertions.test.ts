import { linesBlamed, typeAssertionLines } from '../../src/gates/fails-before/type-assertions.js';

it('finds the lines of assertions, and those that a checker blames', () => {
  const text = [
    'test("a", () => {',
    '  expectTypeOf(a)',
    '    .toBeString();',
    '  b(); // no @ts-expect-error here',
    '});',
    'f(1)  # type: ignore[arg-type]',
    'expectTypeOf<{',
    '  a: 1;',
    '}>().toBeObject();',
    'c();',
    '/** @ts-expect-error */',
    'typing.assert_type(a, int)',
  ];
  expect(typeAssertionLines(text.join('\n'))).toEqual([2, 3, 6, 7, 8, 9, 11, 12]);
  const output = [
    'pkg typecheck: src/a.test.ts(3,5): error TS2344',
    '/clone/pkg/src/a.test.ts:6:1 - error',
    'src/data.test.ts(2,1): error',
  ];
  expect(linesBlamed(output.join('\n'), 'pkg/src/a.test.ts')).toEqual([3, 6]);
  expect(linesBlamed('./(shop)/my cart/a.ts(4,1): error\nb/a.ts:5', 'app/(shop)/my cart/a.ts')).toEqual([4]);
});
