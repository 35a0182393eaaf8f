import { pathMatcher } from '../../platform/files/patterns.js';
import { plural } from '../../platform/text.js';
import { isRunnable } from '../diff/edits.js';
import { hasNoNewFailure, withBaseRunner, type TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import { expectationsGate } from '../expectations/index.js';
import { GET_REPORT, type Findings, type TestGate } from '../gate.js';
import type { GateResult, LostTest } from '../proof.js';
import { testId, type TestCase } from '../reports/test-case.js';
import { asReported, holds } from '../test-files/locate.js';
import { locateTest, type Rename } from '../test-files/renames.js';
import { waiverOf } from '../test-files/waivers.js';
import { commitOf } from '../trees/clone.js';
import { tryCensus } from '../trials/run-trial.js';
import { describeTrial } from '../trials/trial.js';
import type { Budget } from '../trials/budget.js';
import {
  endedEarly,
  fullId,
  newlyFocused,
  removalCure,
  takeCensus,
  takeCensusOfText,
  weakerCounters,
  type Census,
} from './compare.js';
import { findDroppedTests, findHiddenFailures } from './planted-failures.js';

/** Follows each test of the base, so that none is deleted, skipped or silenced to get the suite green. */
export const censusGate: TestGate = {
  kind: 'test',
  name: 'census',
  rule: 'no test that passed on the base has gone or is skipped, unless the story allows it',
  inBuilds: true,
  looksAhead: true,

  outlook({ test_report, census_command }) {
    if (test_report)
      return {
        status: 'full',
        message: 'The tests are listed before and after the change, and none is deleted or skipped.',
      };
    return census_command
      ? { status: 'partial', message: 'Counts are compared, but single tests are not followed.', next: GET_REPORT }
      : { status: 'none', message: 'Nothing shows that every test of the base still runs.', next: GET_REPORT };
  },

  async judge(change, { budget, findingsOf }) {
    // A test that changed both its name and its values counts as renamed only if the expectations gate lists the change.
    const expectations = await findingsOf(expectationsGate);
    return judgeCensus(change, budget, (test) => expectations?.accountsFor(test) ?? !hasNoNewFailure(change.suite));
  },
};

const MAX_LISTED_TESTS = 200;

const NO_REPORT =
  'Without a report, nothing shows that each test of the base still ran; only the text of the changed test files was compared. Set test_report to get this proof.';

const UNREAD =
  'A test of the base is gone, and a new one may be the same test renamed. storyrun cannot read their code, so compare the two.';

const STOPPED = 'The suite may have stopped early, so not every test of the base was counted.';

/**
 * Compares the reports of the base and the candidate. If the suite stopped early, the changed files that it never
 * reached on the base are compared by their text.
 */
function takeCensusOfReports({ facts: { tests: known = [] }, suite, files }: TestedChange): Census {
  const census = takeCensus(known, suite.trial.tests ?? [], files);
  if (!suite.mayHaveStopped) return census;
  const before = files.before.filter((file) => !known.some((test) => holds(file, test)));
  const { vanished, skipped } = takeCensusOfText({ ...files, before });
  return { ...census, vanished: [...census.vanished, ...vanished], skipped: [...census.skipped, ...skipped] };
}

/** `isAccountedFor` says whether a test may have changed both its name and its values. */
async function judgeCensus(
  change: TestedChange,
  budget: Budget,
  isAccountedFor: (test: TestCase) => boolean,
): Promise<Findings> {
  const { context, facts, suite, files, settings } = change;
  const { trial } = suite;
  if (trial.fault) {
    const summary = `${describeTrial('The suite', trial)} So nothing shows which tests ran.`;
    return { gate: gateResult('census', trial.fault === 'report' ? 'red' : 'unproven', summary), warnings: [] };
  }

  const reported = facts.tests && trial.tests;
  const now = trial.tests ?? [];
  const census = reported ? takeCensusOfReports(change) : takeCensusOfText(files);
  const isWaived = waiverOf(settings.removesTests, files);
  const matched = ({ from, altered }: Rename): boolean => !altered || isAccountedFor(from);
  const renames = census.renames.filter(matched);
  // The tests of a file that does not load are missing for a reason that the suite gate gives.
  const hasUnloadedFile =
    suite.gate.status === 'red' && (trial.lacks === 'module' || now.some(({ unloaded }) => unloaded));
  const gone = hasUnloadedFile
    ? []
    : [...census.vanished, ...census.renames.filter((one) => !matched(one)).map(({ from }) => from)];
  const [vanished, skipped] = [gone, census.skipped].map((tests) => tests.filter((test) => !isWaived(test))) as [
    TestCase[],
    TestCase[],
  ];
  const lost = [...vanished, ...skipped, ...(reported ? [] : lostScripts(change))];

  const counters = await compareCounters(change);
  const removes = settings.removesTests.length > 0;
  const faults = [
    ...lost.map((test) => `${skipped.includes(test) ? 'Skipped' : 'Gone'}: ${fullId(test, files)}`),
    ...newlyFocused(files).map((id) => `Marked "only": ${id}`),
    ...endedEarly(now, files.after).map((path) => `Ended before it reported any test: ${path}`),
    ...(removes ? [] : counters.map((line) => `Census command: ${line}`)),
  ];
  if (faults.length === 0 && hasNoNewFailure(suite)) {
    faults.push(...(reported ? [] : await findDroppedTests(change)));
    if (faults.length === 0) faults.push(...(await findHiddenFailures(change, budget)));
  }

  const allower = settings.waiverName ?? 'the story';
  const listed = [...lost, ...[...gone, ...census.skipped].filter(isWaived)]
    .slice(0, MAX_LISTED_TESTS)
    .map((test): LostTest => ({
      file: test.file ?? locateTest(test, files.before, files.after).file?.path ?? null,
      test: testId({ ...test, file: undefined }),
      now: census.skipped.includes(test) ? 'skipped' : 'gone',
      waived: !lost.includes(test),
    }));
  const renamed = renames.map(
    ({ from, to, isGuess }) => `${isGuess ? 'Perhaps renamed' : 'Renamed'}: ${fullId(from, files)} → ${testId(to)}`,
  );
  const waived = [...gone, ...census.skipped]
    .filter(isWaived)
    .map((test) => `Removed, as ${allower} allows: ${fullId(test, files)}`);
  const warnings = [
    ...change
      .runnerEditsFor()
      .map(({ path }) => `${path} changes how the tests are run. Check that it leaves none out.`),
    ...(removes
      ? counters.map(
          (line) =>
            `A count of census_command fell (${line}). Check that ${settings.waiverName ?? 'removes_tests'} accounts for it.`,
        )
      : []),
  ];
  const found = (status: GateResult['status'], summary: string, details?: Partial<GateResult>): Findings => ({
    gate: gateResult('census', status, summary, details),
    warnings,
    lost: listed,
  });
  if (faults.length > 0) {
    const cure = lost.length > 0 ? removalCure(lost, settings.removesTests, files) : undefined;
    const summary =
      lost.length > 0
        ? `${plural(lost.length, 'test')} of the base no longer ${lost.length === 1 ? 'runs' : 'run'}. A test may go only if ${settings.waiverName ?? "the story's removes_tests"} names it.`
        : 'The suite checks less than it did on the base.';
    return found('red', summary, { evidence: faults, cure });
  }
  const evidence = [...renamed, ...waived];
  if (hasUnloadedFile) return found('unproven', 'A test file does not load, so its tests cannot be counted.');
  if (renames.some(({ from, isGuess }) => isGuess && !isWaived(from))) return found('unproven', UNREAD, { evidence });
  if (suite.mayHaveStopped) return found('unproven', STOPPED, { evidence });
  if (!reported && !context.config.census_command) return found('unproven', NO_REPORT, { evidence });
  const apart = waived.length > 0 ? `, apart from ${waived.length} that ${allower} removes` : '';
  const summary = reported
    ? `Every test that passed on the base still runs${apart}.`
    : `The counts that census_command prints show no loss that ${allower} does not allow. Set test_report to follow each test.`;
  return found('green', summary, { evidence });
}

/** Returns the deleted test files whose single tests cannot be read, unless a new file may have replaced them. */
function lostScripts({ edits, files, settings }: TestedChange): TestCase[] {
  const scripts = (side: 'before' | 'after', kind: string): string[] =>
    files[side]
      .filter((file) => isRunnable(file) && file.tests.length === 0)
      .map(({ path }) => path)
      .filter((path) => edits.some((edit) => edit.path === path && edit.kind === kind));
  const as = (path: string): TestCase => ({ name: path, file: path, group: '', status: 'passed' });
  const deleted = scripts('before', 'deleted').filter((path) => !pathMatcher(settings.removesTests)(path));
  return takeCensus(deleted.map(as), [...scripts('after', 'added').map(as), ...asReported(files.after)], files)
    .vanished;
}

/**
 * Runs the base's version of the counting script on the candidate, because the change could have altered the script in
 * its own favour.
 */
async function compareCounters(change: TestedChange): Promise<string[]> {
  const { context, base, candidate, facts } = change;
  const command = context.config.census_command;
  if (!command || !facts.counters) return [];
  const commit = await commitOf(context, 'census', base, () =>
    withBaseRunner(change, candidate, change.runnerEditsFor(command)),
  );
  const trial = await tryCensus(context, command, {
    label: 'census',
    commit,
    note: 'Counting the tests with census_command',
  });
  return trial.counters ? weakerCounters(facts.counters, trial.counters) : [`it ${trial.outcome}`];
}
