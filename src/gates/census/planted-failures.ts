// These trials test the suite itself: a failure is added to a copy of the tests, and the suite has to report it.
import { pathMatcher } from '../../platform/files/patterns.js';
import { addedLines, isRunnable } from '../diff/edits.js';
import type { TestedChange } from '../diff/read-change.js';
import { newFilters } from '../diff/runner-edits.js';
import { isCode } from '../syntax/languages.js';
import { CANARY, EXITS, UNLOADABLE, withCanary } from '../test-files/canary.js';
import type { TestFile } from '../test-files/declarations.js';
import { holds } from '../test-files/locate.js';
import { MAX_FILES, unchangedTests } from '../test-files/unchanged.js';
import { failuresOf, type Trial } from '../trials/trial.js';
import type { Budget } from '../trials/budget.js';
import { tryVariant, type Variant } from '../trials/variant.js';

const MAX_CHANGED_FILES = 3;
const BUDGET_SHARE = 0.25;

/** Finds tests that a changed test script or runner config leaves out. This is for projects with no test report. */
export async function findDroppedTests(change: TestedChange): Promise<string[]> {
  const { context, base, candidate, files, settings } = change;
  const runner = change.runnerEditsFor();
  const filters = runner.flatMap((edit) =>
    newFilters(edit).map((option) => `${edit.path} now picks tests with ${option}`),
  );
  if (runner.length === 0 || (filters.length > 0 && settings.removesTests.length === 0)) return filters;

  const note = 'Checking that the changed test script still runs every test file';
  const runs = async (side: string, path: string): Promise<boolean> => {
    const tree = (): Promise<string> => context.workspace.withFiles(side, { [path]: UNLOADABLE });
    return !(await tryVariant(change, { name: `reach ${side} ${path}`, tree, note })).passed;
  };
  const isWaived = pathMatcher(settings.removesTests);
  const edited = files.after.filter(
    (file) => isRunnable(file) && !isWaived(file.path) && files.before.some(({ path }) => path === file.path),
  );
  for (const { path } of [...edited, ...(await unchangedTests(change))].slice(0, MAX_FILES)) {
    if (!(await runs(candidate, path)) && (await runs(base, path)))
      return [`The test command no longer runs ${path}, or ignores its failure`];
  }
  return [];
}

/** Adds a failing test to some test files, and reports a file for which the run passes all the same. */
export async function findHiddenFailures(change: TestedChange, budget: Budget): Promise<string[]> {
  const { context, base, candidate, edits, files, suite } = change;
  const report = suite.trial.tests;
  const runnerChanged = change.runnerEditsFor().length > 0;
  const addsExit = edits.some((edit) => isCode(edit.path) && addedLines(edit).some(({ text }) => EXITS.test(text)));
  const isRun = (file: TestFile): boolean => !report || report.some((test) => holds(file, test));
  const usable = (list: TestFile[]): TestFile[] =>
    list.filter((file) => isRunnable(file) && withCanary(file) && isRun(file));
  const changed = usable(files.after).slice(0, MAX_CHANGED_FILES);
  // A report shows an early exit by itself.
  const wanted = addsExit && !report ? MAX_FILES : changed.length > 0 ? 0 : 1;
  const others = wanted > 0 ? usable(await unchangedTests(change)).slice(0, wanted) : [];

  const shows = (trial: Trial): boolean =>
    !trial.passed &&
    (suite.trial.passed ||
      !trial.tests ||
      failuresOf(trial).some((test) => test.unloaded || test.name.includes(CANARY)));
  const plant = (side: string, file: TestFile, text = withCanary(file)!): Variant => ({
    name: `canary ${side} ${file.path} ${text.length}`,
    tree: () => context.workspace.withFiles(side, { [file.path]: text }),
    note: 'Checking, on a copy with a failing test added, that the test command reports failures',
    expects: 'failure',
    only: context.config.test_selection_command && !runnerChanged ? file.path : undefined,
  });
  for (const file of [...changed, ...others]) {
    const variant = plant(candidate, file);
    const isRequired = !report || runnerChanged || addsExit;
    const trial = await (isRequired ? tryVariant(change, variant) : budget.try(variant, BUDGET_SHARE));
    if (!trial || shows(trial)) continue;
    // The file may be one that the suite does not run, or the project may have been like this before.
    const old = files.before.find(({ path }) => path === file.path) ?? (others.includes(file) ? file : undefined);
    const [control] = old ? [old] : usable([...files.before, ...(await unchangedTests(change))]);
    if (control && withCanary(control) && !shows(await tryVariant(change, plant(base, control)))) continue;
    if (!old && !report && (await tryVariant(change, plant(candidate, file, UNLOADABLE))).passed) continue;
    return [
      `A test that must fail was added to ${file.path}, and the run still passed: it ends early, or failures are hidden`,
    ];
  }
  return [];
}
