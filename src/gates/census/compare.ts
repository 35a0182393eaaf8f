import { stringify } from 'yaml';
import { isRunnable } from '../diff/edits.js';
import {
  stableId,
  standsForFile,
  testId,
  unpaired,
  withStatus,
  withoutLineNumbers,
  type TestCase,
} from '../reports/test-case.js';
import { isOff, type Declaration, type TestFile } from '../test-files/declarations.js';
import { asReported, declarationsOf, holds, isComputed } from '../test-files/locate.js';
import { locateTest, matchRenames, type Rename, type TestFiles } from '../test-files/renames.js';
import { ASSERTION } from '../test-files/words.js';

export interface Census {
  vanished: TestCase[];
  skipped: TestCase[];
  renames: Rename[];
}

/**
 * Finds what became of the tests that passed on the base. A test that now fails counts as present, since the suite gate
 * judges it.
 */
export function takeCensus(base: TestCase[], candidate: TestCase[], files: TestFiles): Census {
  const now = candidate.map((test) => (isToDo(test, files.after) ? { ...test, status: 'skipped' as const } : test));
  const passed = withStatus(base, 'passed').filter((test) => !isNoTest(test, files));
  const others = base.filter(({ status }) => status !== 'passed');
  const byName = ({ name }: TestCase): string => withoutLineNumbers(name);

  const [missing, unclaimed] = unpaired(
    passed,
    now.filter(({ status }) => status !== 'skipped'),
    stableId,
  );
  const [newlySkipped] = unpaired(withStatus(now, 'skipped'), withStatus(base, 'skipped'), stableId);
  const [notSkippedInPlace] = unpaired(missing, newlySkipped, stableId);
  const [fresh] = unpaired(unclaimed, others, stableId);
  const [gone, unmoved] = unpaired(notSkippedInPlace, fresh, byName);
  const renames = matchRenames(gone, unmoved, files);
  const renamed = new Set(renames.map(({ from }) => from));
  const [vanished] = unpaired(
    gone.filter((test) => !renamed.has(test)),
    newlySkipped,
    byName,
  );
  const accounted = new Set([...vanished, ...renamed]);
  const inPlace = new Set(notSkippedInPlace);
  return {
    vanished,
    skipped: [...missing.filter((test) => !inPlace.has(test)), ...gone.filter((test) => !accounted.has(test))],
    renames,
  };
}

const MAX_ROWS = 100;

/** Takes the census from the text of the changed files, for projects with no test report. */
export function takeCensusOfText(files: TestFiles): Census {
  const [before, after] = [asReported(files.before), asReported(files.after)];
  const census = takeCensus(before, after, files);
  // A test that runs over a table is declared once, and may have taken the place of many.
  const isTable = (test: Declaration): boolean => test.isTable || isComputed(test) || test.literals.length === 0;
  const tables = asReported(files.after.map((file) => ({ ...file, tests: file.tests.filter(isTable) })));
  const rows = census.vanished
    .slice(0, MAX_ROWS)
    .flatMap(() => withStatus(tables, 'passed').map((test) => ({ ...test })));
  const merged = matchRenames(census.vanished, rows, files).filter(({ altered }) => !altered);
  const vanished = census.vanished.filter((test) => !merged.some(({ from }) => from === test));
  return { ...census, vanished, renames: [...census.renames, ...merged] };
}

// jest-junit lists a to-do test as passed.
function isToDo(test: TestCase, files: TestFile[]): boolean {
  const mayBe = files.some(({ tests }) => tests.some(({ mark }) => mark === 'todo'));
  const declared = mayBe ? files.flatMap((file) => declarationsOf(file, test)) : [];
  return declared.length > 0 && declared.every(({ mark }) => mark === 'todo');
}

// node:test lists a file with no tests as one test. That may be a script of assertions, or just a helper.
function isNoTest(test: TestCase, { before, after }: TestFiles): boolean {
  const old = standsForFile(test) && before.find(({ path }) => path === test.file);
  if (!old) return false;
  const asserts = ({ code }: TestFile): boolean => ASSERTION.test(code);
  return !isRunnable(old) || !asserts(old) || after.some((file) => file.path === old.path && file.tests.length > 0);
}

/** Returns the files that declare tests, but exited successfully before they reported any. */
export function endedEarly(candidate: TestCase[], files: TestFile[]): string[] {
  const silent = withStatus(candidate, 'passed').filter(standsForFile);
  const runsTests = (file: TestFile): boolean =>
    isRunnable(file) && file.text.includes('node:test') && file.tests.some((test) => !isOff(test));
  return files.filter((file) => runsTests(file) && silent.some((test) => holds(file, test))).map(({ path }) => path);
}

/**
 * Returns the tests newly marked `only`. Some runners ignore the mark unless a flag is given, so the suite would not
 * show it.
 */
export function newlyFocused({ before, after }: TestFiles): string[] {
  const focused = (files: TestFile[]): { path: string; title: string }[] =>
    files
      .filter(isRunnable)
      .flatMap(({ path, tests, groups }) =>
        [...tests, ...groups].filter(({ mark }) => mark === 'only').map(({ title }) => ({ path, title })),
      );
  return unpaired(focused(after), focused(before), ({ title }) => title)[0].map(
    ({ path, title }) => `${path} > ${title}`,
  );
}

/** Returns a test's id with its file. If the report names no file, it is looked up in the changed files. */
export function fullId(test: TestCase, files: TestFiles): string {
  return testId({ ...test, file: test.file ?? locateTest(test, files.before, files.after).file?.path });
}

/**
 * Returns the `removes_tests` YAML that would allow these losses. A deleted file is named once, in place of each of its
 * tests.
 */
export function removalCure(lost: TestCase[], removes: string[], files: TestFiles): string {
  const entries = lost.map((test) => {
    const path = test.file ?? locateTest(test, files.before, files.after).file?.path;
    const isIn = (side: TestFile[]): boolean => side.some((file) => file.path === path);
    return path && isIn(files.before) && !isIn(files.after) ? path : test.name || (path ?? '');
  });
  return stringify({ removes_tests: [...new Set([...removes, ...entries])].slice(0, 100) }).trimEnd();
}

export function weakerCounters(base: Record<string, number>, now: Record<string, number>): string[] {
  return Object.entries(base)
    .filter(([name, count]) => (now[name] ?? 0) < count)
    .map(([name, count]) => `${name}: ${count} on the base, ${now[name] ?? 'missing'} now`);
}
