// A test whose name holds a random value or the time has another name in each run. These rules follow it from run to run.
import { groupBy } from '../../platform/lists.js';
import { except, stableId, unpaired, type TestCase } from './test-case.js';

interface VaryingTest {
  test: TestCase;
  /** The name's first word stays the same, as the name of a parameterised function does. */
  keepsFirstWord: boolean;
}

const firstWord = ({ name }: TestCase): string => /^[^\s[(/]*/.exec(name)![0];
const withoutNumbers = (text: string): string[] => text.split(/[\s[\]()]+/).filter((word) => !/\d/.test(word));

/** What two names of one test may have in common, from the most to the least. */
const LIKENESSES: ((test: TestCase) => unknown)[] = [
  ({ group, name }) => [withoutNumbers(group), withoutNumbers(name)],
  (test) => [test.group, firstWord(test)],
  ({ name }) => name,
  ({ group }) => group,
];

/** Maps each of `others` to a similar one of `tests` in the same file. Each test is used once. */
function pairAlike(tests: VaryingTest[], others: TestCase[]): Map<TestCase, TestCase> {
  const pairs = new Map<TestCase, TestCase>();
  let left = tests;
  for (const likeness of LIKENESSES) {
    const key = (test: TestCase): string => JSON.stringify([test.file, likeness(test)]);
    const waiting = groupBy(others.filter((other) => !pairs.has(other)).reverse(), key);
    left = left.filter(({ test, keepsFirstWord }) => {
      const alike = waiting.get(key(test)) ?? [];
      const at = alike.findLastIndex((other) => !keepsFirstWord || firstWord(other) === firstWord(test));
      if (at >= 0) pairs.set(alike.splice(at, 1)[0]!, test);
      return at < 0;
    });
  }
  return pairs;
}

/** The tests of `first` that have another name in `second`, a run of the same code. */
export function varyingTests(first: TestCase[], second: TestCase[]): VaryingTest[] {
  const [missing, unknown] = unpaired(first, second, stableId);
  const pairs = pairAlike(
    missing.map((test) => ({ test, keepsFirstWord: false })),
    unknown,
  );
  return [...pairs].map(([other, test]) => ({ test, keepsFirstWord: firstWord(other) === firstWord(test) }));
}

/** Gives the `varying` tests of a later report the names that they have in `known`. A test that `isNew` keeps its own. */
export function renamer(
  known: TestCase[],
  varying: VaryingTest[],
  isNew: (test: TestCase) => boolean,
): (report: TestCase[]) => TestCase[] {
  return (report) => {
    const missing = new Set(except(known, report));
    const pairs = pairAlike(
      varying.filter(({ test }) => missing.has(test)),
      except(report, known).filter((test) => !isNew(test)),
    );
    return report.map((test) => {
      const { name, group } = pairs.get(test) ?? test;
      return { ...test, name, group };
    });
  };
}
