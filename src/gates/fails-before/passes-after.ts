// Checks that a test file really runs, and passes, with the change.
import { isRunnable, rolesOf } from '../diff/edits.js';
import { hasNoNewFailure, testFileOf, type TestedChange } from '../diff/read-change.js';
import { except, standsForFile, withStatus, type TestCase } from '../reports/test-case.js';
import { UNLOADABLE } from '../test-files/canary.js';
import { isOff, type TestFile } from '../test-files/declarations.js';
import { holds, namesAreKnown } from '../test-files/locate.js';
import { unchangedTests } from '../test-files/unchanged.js';
import { passesAlone, tryVariant } from '../trials/variant.js';
import type { FileProof } from './criteria.js';
import type { Target } from './file-results.js';

export const INLINE =
  'Inline tests cannot be separated from the change, so they were not seen to fail. A test in a file of its own would give that proof.';

export const ONLY_ALONE =
  'The suite is red on the base too, and the tests do not pass alone. Set test_report to get this proof.';

const UNREACHED =
  'The suite stopped before it reached the cited tests. Set test_selection_command to have them run alone.';

/** A file's tests in the candidate's report. A new test whose name is computed may be any such file's. */
function ownTests({ facts, suite, files }: TestedChange, file: TestFile): TestCase[] | undefined {
  const report = suite.trial.tests;
  if (!report || !isRunnable(file)) return undefined;
  const named = report.filter((test) => holds(file, test));
  const unplaced = except(report, facts.tests ?? []).filter(
    (test) => !test.file && !files.after.some((one) => holds(one, test)),
  );
  if (namesAreKnown(file)) return named.length > 0 || unplaced.length === 0 ? named : undefined;
  return named.length > 0 && report.every((test) => test.file) ? named : named.some(standsForFile) ? named : undefined;
}

/** Checks the file with the change. It returns a target only if the file should also be tried without the change. */
export async function prepareTarget(
  change: TestedChange,
  path: string,
): Promise<{ proof: FileProof; target?: Target; warning?: string }> {
  const { context, candidate, suite, edits } = change;
  const ends = (after: FileProof['after'], why: Partial<FileProof>): { proof: FileProof } => ({
    proof: { file: path, before: 'not run', after, ...why },
  });
  const role = rolesOf(context.config)(path);
  if (role === 'inline') return ends(hasNoNewFailure(suite) ? 'passed' : 'not run', { obstacle: INLINE });
  if (role !== 'tests') return ends('not run', { fault: 'is not a test file: it is outside tests_dir' });
  if (!(await context.workspace.readFile(candidate, path)))
    return ends('not run', { fault: 'is not in the commit; git may ignore it' });

  const file = await testFileOf(context, candidate, path);
  const isUnreached = suite.mayHaveStopped && isRunnable(file) && !suite.trial.tests?.some((test) => holds(file, test));
  const own = isUnreached ? undefined : ownTests(change, file);
  const allOff = file.tests.length > 0 && file.tests.every(isOff);
  if (allOff || (own && own.every(({ status }) => status === 'skipped')))
    return ends('not run', { fault: 'has no test that the suite ran' });
  if (own && withStatus(own, 'passed').length === 0) return ends('failed', { fault: 'has no test that passes' });

  const proof: FileProof = { file: path, before: 'not run', after: 'passed' };
  if (suite.isRedWithoutReport) {
    const isUsable = isRunnable(file) && (await passesAlone(change, candidate, path));
    return isUsable ? { proof, target: { file, alone: true } } : ends('not run', { obstacle: ONLY_ALONE });
  }
  if (isUnreached) {
    if (!context.config.test_selection_command) return ends('not run', { obstacle: UNREACHED });
    if (await passesAlone(change, candidate, path)) return { proof, target: { file, alone: true } };
    return ends('failed', { fault: 'fails when it is run alone, and the suite stops before it' });
  }
  if (!context.config.test_selection_command || !isRunnable(file))
    return { proof, target: { file, own, alone: false } };
  if (!own && edits.some((edit) => edit.path === path && edit.kind === 'added')) {
    const tree = (): Promise<string> => context.workspace.withFiles(candidate, { [path]: UNLOADABLE });
    const broken = await tryVariant(change, {
      name: `reach ${candidate} ${path}`,
      tree,
      note: `Checking that the suite runs ${path}`,
    });
    if (broken.passed) return ends('not run', { fault: 'is not run by the test command' });
  }
  if (await passesAlone(change, candidate, path)) return { proof, target: { file, own, alone: true } };
  if (await oughtToPassAlone(change, file))
    return ends('failed', { fault: 'passes in the suite, but fails when it is run alone' });
  const warning = `test_selection_command fails on ${path}, which passes in the suite, so the suite was used in its place.`;
  return { proof, target: { file, own, alone: false }, warning };
}

/**
 * Whether `test_selection_command` works for this file on the base, or for a similar file. If not, the command is at
 * fault and not the test.
 */
async function oughtToPassAlone(change: TestedChange, { path }: TestFile): Promise<boolean> {
  const { base, edits, suite, files } = change;
  const edit = edits.find((one) => one.path === path);
  if (!edit) return false;
  if (edit.kind === 'modified') return suite.excuses.length === 0 && passesAlone(change, base, path);
  const extension = path.slice(path.lastIndexOf('.'));
  const like = [...files.before.filter(isRunnable), ...(await unchangedTests(change))].find((one) =>
    one.path.endsWith(extension),
  );
  return like !== undefined && passesAlone(change, base, like.path);
}
