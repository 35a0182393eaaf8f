// Finds the result of single test files on a tree. Each is run alone where that works; otherwise its result is read
// from runs of the suite.
import { pathsOf } from '../../platform/git/change.js';
import type { TestedChange } from '../diff/read-change.js';
import { except, withStatus, type TestCase } from '../reports/test-case.js';
import type { TestFile } from '../test-files/declarations.js';
import { holds } from '../test-files/locate.js';
import { failuresOf, missingIn, passesExcept, type Trial } from '../trials/trial.js';
import { tryVariant, type Variant } from '../trials/variant.js';

export interface Target {
  file: TestFile;
  /** Whether `test_selection_command` can run this file alone. */
  alone: boolean;
  /** Its tests in the candidate's report. Undefined when nothing tells them from the others. */
  own?: TestCase[];
}

export interface FileResult {
  result: 'passed' | 'failed' | 'did not load';
  /** It failed only because a module or a name is missing. A test that asserts nothing fails that way too. */
  isShallow: boolean;
  /** The report of the run that this comes from, if it wrote one. */
  report?: TestCase[];
}

const PASSED: FileResult = { result: 'passed', isShallow: false };
const UNLOADED: FileResult = { result: 'did not load', isShallow: true };

function failedWith(failures: TestCase[], trial: Trial): FileResult {
  if (failures.length > 0 && failures.every(({ unloaded }) => unloaded)) return UNLOADED;
  if (failures.length > 0)
    return { result: 'failed', isShallow: failures.every(({ message }) => missingIn(message ?? '')) };
  const isUnloaded = trial.lacks === 'module' || (trial.fault !== undefined && trial.fault !== 'timeout');
  return isUnloaded ? UNLOADED : { result: 'failed', isShallow: trial.lacks === 'name' };
}

/** Undefined when the trial failed, and not in a way that can be put down to this file. */
function inReport({ file, own }: Target, trial: Trial, excused: TestCase[]): FileResult | undefined {
  if (!trial.tests || !own) return passesExcept(trial, excused) ? PASSED : undefined;
  const failures = except(failuresOf(trial), excused);
  const others = except(failures, own);
  const its = failures.filter((test) => (test.unloaded ? holds(file, test) : !others.includes(test)));
  // A script of assertions fails as a whole, just as a file that does not load.
  if (its.length > 0) return file.tests.length === 0 ? failedWith([], trial) : failedWith(its, trial);
  const allPassed = except(except(withStatus(own, 'passed'), excused), withStatus(trial.tests, 'passed')).length === 0;
  return allPassed || trial.passed ? PASSED : undefined;
}

export async function resultsOn(
  change: TestedChange,
  variant: Variant,
  targets: Target[],
): Promise<Map<Target, FileResult>> {
  const { context, base, files, suite } = change;
  const results = new Map<Target, FileResult>();
  const whole = (trial: Trial): FileResult =>
    passesExcept(trial, suite.excused) ? PASSED : failedWith(except(failuresOf(trial), suite.excused), trial);

  for (const target of targets) {
    if (target.alone) {
      const trial = await tryVariant(change, { ...variant, only: target.file.path, hasOwnBuild: true });
      results.set(target, {
        ...((trial.tests && inReport(target, trial, suite.excused)) || whole(trial)),
        report: trial.tests,
      });
      continue;
    }
    const together = await tryVariant(change, variant);
    let result = inReport(target, together, suite.excused);
    let report = together.tests;
    if (!result) {
      const rest = pathsOf(files.after.filter(({ path, tests }) => path !== target.file.path && tests.length > 0));
      const tree = async (): Promise<string> => context.workspace.withPathsFrom(await variant.tree(), base, rest);
      const name = `${variant.name} without ${rest.join()}`;
      const trial = rest.length > 0 ? await tryVariant(change, { ...variant, name, tree }) : together;
      result = inReport(target, trial, suite.excused) ?? (trial.tests && target.own ? UNLOADED : whole(trial));
      report = trial.tests;
    }
    results.set(target, { ...result, report });
  }
  return results;
}
