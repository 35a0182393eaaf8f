// This gate runs the base's tests, fixtures, snapshots and test scripts on the new code, to find what the change made
// them stop expecting.
import { pathsOf } from '../../platform/git/change.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import { oneLine, plural } from '../../platform/text.js';
import { isRecordedResult, isRunnable, type Edit } from '../diff/edits.js';
import { hasNoNewFailure, whyNotTried, withBaseRunner, type TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import { GET_REPORT, type Findings, type TestGate } from '../gate.js';
import type { ChangedExpectation } from '../proof.js';
import { among, except, withStatus, type TestCase } from '../reports/test-case.js';
import type { TestFile } from '../test-files/declarations.js';
import { asReported, holds } from '../test-files/locate.js';
import { waiverOf } from '../test-files/waivers.js';
import { commitOf } from '../trees/clone.js';
import { tryCheck } from '../trials/run-trial.js';
import { describeTrial, passesExcept, type Trial } from '../trials/trial.js';
import { tryVariant } from '../trials/variant.js';
import { breakageOf, expectationsOf, inlineExpectations, type Breakage } from './breakage.js';
import { dataEdits, namesOf, readByTestsOnly } from './expected-files.js';

interface ExpectationFindings extends Findings {
  /** Whether the changed expectations may include this test of the base. */
  accountsFor(test: TestCase): boolean;
}

export const expectationsGate: TestGate<ExpectationFindings> = {
  kind: 'test',
  name: 'expectations',
  rule: "the base's version of each changed test still passes, or the verifier ties it to a criterion",
  inBuilds: true,
  looksAhead: true,

  outlook: ({ test_report }) =>
    test_report
      ? {
          status: 'full',
          message: "The base's tests are run on the new code, and each one that no longer holds is named.",
        }
      : {
          status: 'partial',
          message: "The base's tests are run on the new code, but failures are not told apart.",
          next: GET_REPORT,
        },

  async judge(change) {
    if (change.facts.suite === 'none')
      return { gate: gateResult('expectations', 'green', 'The base has no suite.'), accountsFor: () => false };
    if (hasNoNewFailure(change.suite)) return judgeExpectations(change);
    return { gate: gateResult('expectations', 'unproven', whyNotTried(change.suite)), accountsFor: () => true };
  },
};

interface Found {
  expectations: ChangedExpectation[];
  /** The base's tests that still pass. Undefined without a report. */
  intact?: TestCase[];
  log?: string;
}

const NOTE = "Running the base's tests on the new code";
const STOPPED = "The suite may have stopped early, so not all of the base's tests were seen to pass on the new code.";
const MAX_TRIED_ALONE = 6;
const MAX_ROUNDS = 3;

async function judgeExpectations(change: TestedChange): Promise<ExpectationFindings> {
  const { edits, files, settings } = change;
  const isWaivedFile = pathMatcher(settings.removesTests);
  const isWaived = waiverOf(settings.removesTests, files);
  const isAllWaived = (path: string): boolean => {
    const declared = asReported(files.before.filter((file) => file.path === path));
    return isWaivedFile(path) || (declared.length > 0 && declared.every(isWaived));
  };
  const tests = edits.filter((edit) => (edit.role === 'tests' || isRecordedResult(edit)) && !isAllWaived(edit.path));
  // A new test file changes no expectation, but a new mock or setup file may.
  const changed = tests.filter(({ kind, path }) => kind !== 'added' || !isTestIn(files.after, path));
  const changesTests = changed.length + change.runnerEditsFor().length > 0;
  const data = (await findExpectedFiles(change)).filter(({ path }) => !isWaivedFile(path));
  const toTry = changesTests || data.length > 0;
  // Data files are restored in a separate trial. If one belongs to the product after all, restoring it could hide the
  // failure of an old test.
  const found = joined(
    changesTests ? await tryOldTests(change, 'old', tests, changed) : { expectations: [] },
    data.length > 0
      ? await tryOldTests(change, `old data ${pathsOf(data).join()}`, [...tests, ...data], [...changed, ...data])
      : undefined,
  );

  const isInWaivedTest = (path: string, line: string): boolean =>
    isAllWaived(path) || settings.removesTests.some((name) => isInTest(files.before, path, name, line));
  const expectations = [
    ...found.expectations,
    ...inlineExpectations(edits, isInWaivedTest),
    ...(await tryOldChecks(change)),
  ];
  const evidence = expectations.map(({ id, detail }) => `${id}: ${detail}`);
  const changes = `${plural(expectations.length, 'expectation')} of the base's tests changed. Each must be tied to a criterion.`;
  const intact = toTry
    ? "The base's tests pass on the new code."
    : 'No test, fixture or snapshot of the base was changed.';
  return {
    gate:
      expectations.length > 0
        ? gateResult('expectations', 'unproven', changes, { evidence, log: found.log })
        : toTry && change.suite.mayHaveStopped
          ? gateResult('expectations', 'unproven', STOPPED)
          : gateResult('expectations', 'green', intact),
    expectations,
    accountsFor: (test) => expectations.length > 0 && among([test], found.intact ?? []).length === 0,
  };
}

async function findExpectedFiles({ context: { config, workspace }, base, edits }: TestedChange): Promise<Edit[]> {
  const data = dataEdits(edits, config);
  return readByTestsOnly(data, await workspace.mentions(base, data.flatMap(namesOf)), config);
}

function joined(first: Found, second?: Found): Found {
  if (!second) return first;
  const more = second.expectations.filter(({ id }) => !first.expectations.some((known) => known.id === id));
  return {
    expectations: [...first.expectations, ...more],
    intact: first.intact && second.intact ? among(first.intact, second.intact) : (first.intact ?? second.intact),
    log: more.length > 0 ? second.log : first.log,
  };
}

const isTestIn = (files: TestFile[], path: string): boolean =>
  files.some((file) => file.path === path && isRunnable(file));

function isInTest(files: TestFile[], path: string, name: string, line: string): boolean {
  const file = files.find((one) => one.path === path);
  const test = file?.tests.find(({ title }) => name.endsWith(title));
  return test !== undefined && file!.text.slice(test.start, test.start + test.body.length).includes(line.trim());
}

/**
 * Runs the base's version of `tests` on the new code. `label` keeps the trials of this call apart from those of
 * another.
 */
async function tryOldTests(change: TestedChange, label: string, tests: Edit[], changed: Edit[]): Promise<Found> {
  const { context, base, candidate, facts, files, settings, suite } = change;
  const runner = change.runnerEditsFor();
  const restoring = (paths: string[]) => async (): Promise<string> =>
    withBaseRunner(change, await context.workspace.withPathsFrom(candidate, base, paths), runner);
  const tryOld = (name: string, paths: string[], only?: string): Promise<Trial> =>
    tryVariant(change, { name, tree: restoring(paths), note: NOTE, only });
  const passes = (trial: Trial): boolean => passesExcept(trial, suite.excused);
  const mayRunAlone = ({ path }: Edit): boolean =>
    !!context.config.test_selection_command && isTestIn(files.before, path);

  // Usually the tester has only added to a file, and then it is enough to run the old version of that file.
  if (runner.length === 0 && changed.length <= MAX_TRIED_ALONE && changed.every(mayRunAlone)) {
    let allPass = true;
    for (const { path } of changed) allPass &&= (await tryOld(label, pathsOf(tests), path)).passed;
    if (allPass) return { expectations: [] };
  }

  const isWaived = waiverOf(settings.removesTests, files);
  const expected = except(withStatus(facts.tests, 'passed'), suite.excused).filter((test) => !isWaived(test));
  const cause = pathsOf([...changed, ...runner])
    .slice(0, 3)
    .join(', ');
  const first = await tryOld(label, pathsOf(tests));
  if (first.tests && facts.tests) {
    const breakage = await examineReports(first.tests, expected, change, (round, spared) =>
      tryOld(
        `${label} ${round}`,
        pathsOf(tests).filter((path) => !spared.includes(path)),
      ),
    );
    // A test whose own file is unchanged may have failed by chance.
    if (breakage.failed.some((test) => !files.before.some((file) => holds(file, test)))) {
      const again = await tryVariant(change, { name: `${label} again`, tree: restoring(pathsOf(tests)), note: NOTE });
      const passedAgain = withStatus(again.tests, 'passed');
      breakage.failed = among(breakage.failed, except(expected, passedAgain));
    }
    const expectations = expectationsOf(breakage, files.before, cause);
    const isExplained = passes(first) || withStatus(first.tests, 'failed').length > 0;
    const intact = withStatus(first.tests, 'passed');
    if (expectations.length > 0 || isExplained) return { expectations, intact, log: first.log };
  }
  if (passes(first) || (facts.suite === 'red' && !facts.tests)) return { expectations: [] };

  // No report names the failing tests, so each changed file is tried in turn.
  const detail = (trial: Trial): string =>
    `With the base's version, ${describeTrial('the suite', trial).replace(/^T/, 't')} ${trial.log ? `See ${trial.log}` : ''}`.trim();
  const culprits: ChangedExpectation[] = [];
  for (const edit of changed.length > 1 && changed.length <= MAX_TRIED_ALONE ? changed : []) {
    const alone = await tryOld(`${label} ${edit.path}`, [edit.path], mayRunAlone(edit) ? edit.path : undefined);
    if (!passes(alone)) culprits.push({ id: edit.path, file: edit.path, detail: detail(alone) });
  }
  const suspects = changed.length > 0 ? pathsOf(changed) : pathsOf(runner);
  const id = oneLine(suspects.join(', '), 300);
  return {
    expectations: culprits.length > 0 ? culprits : [{ id, file: suspects[0]!, detail: detail(first) }],
    log: first.log,
  };
}

/** A file that does not load can stop a whole run, as under pytest. Then the rest is run without it. */
async function examineReports(
  report: TestCase[],
  expected: TestCase[],
  { files, suite }: TestedChange,
  tryWithout: (round: number, spared: string[]) => Promise<Trial>,
): Promise<Breakage> {
  const unloadedOnBase = breakageOf([], suite.excused, files.before).unloaded;
  let found = breakageOf(expected, report, files.before);
  for (const path of unloadedOnBase.keys()) found.unloaded.delete(path);
  for (let round = 1; round < MAX_ROUNDS && found.unreached.length > 0 && found.unloaded.size > 0; round++) {
    const { tests } = await tryWithout(round, [...found.unloaded.keys()]);
    if (!tests) break;
    const next = breakageOf(found.unreached, tests, files.before);
    const unloaded = new Map([...found.unloaded, ...next.unloaded]);
    found = { failed: [...found.failed, ...next.failed], unloaded, unreached: next.unreached };
  }
  return found;
}

/** A check whose script was changed has to pass with the base's script too. */
async function tryOldChecks(change: TestedChange): Promise<ChangedExpectation[]> {
  const { context, base, candidate, facts } = change;
  const found: ChangedExpectation[] = [];
  for (const [index, command] of context.config.check_commands.entries()) {
    const runner = change.runnerEditsFor(command);
    if (runner.length === 0 || facts.redChecks.includes(command)) continue;
    const label = `old-check-${index}`;
    const commit = await commitOf(context, label, base, () => withBaseRunner(change, candidate, runner));
    const trial = await tryCheck(context, command, {
      label,
      commit,
      note: "Running the base's checks on the new code",
    });
    const file = runner[0]!.path;
    const detail = `With the base's script, the check ${trial.outcome}: ${oneLine(trial.tail.slice(-3).join(' '))}`;
    if (!trial.passed) found.push({ id: `${file} > ${oneLine(command, 80)}`, file, detail });
  }
  return found;
}
