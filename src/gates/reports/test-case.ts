import { groupBy } from '../../platform/lists.js';

/** One test's result. Paths in it are relative to the project. */
export interface TestCase {
  name: string;
  /** The suites and the class around it, as the report gives them. May be empty. */
  group: string;
  /** Only some reports say. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
  /** The start of a failure's message. */
  message?: string;
  /** The entry is for a whole file, which failed before it could report a test. */
  unloaded?: boolean;
}

/** node:test lists a file that reported no test as a test. */
export const standsForFile = ({ name, file }: TestCase): boolean => name === file;

export function testId({ file, group, name }: TestCase): string {
  return [...new Set([file, group, name])].filter(Boolean).join(' > ');
}

export const withStatus = (tests: TestCase[] | undefined, status: TestCase['status']): TestCase[] =>
  (tests ?? []).filter((test) => test.status === status);

/** Pairs items one to one by key, since names can repeat. Returns the items of each side that are left over. */
export function unpaired<T>(left: T[], right: T[], key: (item: T) => string): [T[], T[]] {
  const waiting = groupBy(right, key);
  const lonely = left.filter((item) => waiting.get(key(item))?.pop() === undefined);
  return [lonely, [...waiting.values()].flat()];
}

/** Returns `tests` without `others`. Where names repeat, each of `others` removes only one test. */
export const except = (tests: TestCase[], others: TestCase[]): TestCase[] => unpaired(tests, others, stableId)[0];
export const among = (tests: TestCase[], others: TestCase[]): TestCase[] => except(tests, except(tests, others));

export const withoutLineNumbers = (text: string): string =>
  text.replace(/(\.[a-z]\w*)(?::\d+){1,2}\b|(\bline |\bL)\d+\b/gi, '$1$2');

/** Returns an id without line numbers, so that it survives an edit further up in the file. */
export const stableId = (test: TestCase): string => withoutLineNumbers(testId(test));

export const describeFailure = (test: TestCase): string => testId(test) + (test.message ? `: ${test.message}` : '');
