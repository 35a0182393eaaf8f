import { plural } from '../../platform/text.js';
import type { CandidateChange, SuiteRun, TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { GateResult } from '../proof.js';
import { among, except, testId, withStatus, type TestCase } from '../reports/test-case.js';
import { trySuite } from '../trials/run-trial.js';
import { describeTrial, evidenceOf, failuresOf, passesExcept, type Trial } from '../trials/trial.js';
import { findEarlyStop } from './early-stop.js';
import { withStableNames } from './stable-names.js';
import { judgeWorktreePaths } from './worktree-paths.js';

/** Runs the suite on the candidate, and again or on the base where that tells a flaky test from a broken one. */
export async function runSuiteOn(read: CandidateChange): Promise<TestedChange> {
  const context = await withStableNames(read, await tryOnCandidate(read));
  const change = { ...read, context };
  const suite = await judgeSuite(change);
  return { ...change, suite: { ...suite, gate: judgeWorktreePaths(change) ?? suite.gate } };
}

/** The suite runs only once: a second call gives the recorded result. */
export const tryOnCandidate = ({ context, candidate }: CandidateChange): Promise<Trial> =>
  trySuite(context, { label: 'suite', commit: candidate, note: 'Running the test suite with the change' });

async function judgeSuite(change: CandidateChange): Promise<SuiteRun> {
  const { context, facts, candidate } = change;
  const { allowRed } = change.settings;
  const excused: TestCase[] = [];
  const excuses: string[] = [];
  const warnings: string[] = [];
  const excuse = (tests: TestCase[], why: string): void => {
    for (const test of tests) {
      excused.push(test);
      excuses.push(`${testId(test)} (${why})`);
    }
  };
  excuse(facts.flaky, 'flaky on the base');
  if (allowRed) excuse(facts.failing, 'fails on the base');
  if (facts.suite === 'flaky' && facts.flaky.length === 0) excuses.push('The suite is flaky on the base');

  let trial = await tryOnCandidate(change);
  let alwaysFailing = failuresOf(trial);
  const runAgain = async (label: string, flaky: TestCase[]): Promise<void> => {
    const note = 'Running the test suite with the change again, in case it is flaky';
    trial = await trySuite(context, { label, commit: candidate, note, afresh: true, flaky });
    alwaysFailing = among(failuresOf(trial), alwaysFailing);
  };
  const held = (): TestCase[] => except(failuresOf(trial), excused);
  const found = (gate: GateResult, environment?: string): SuiteRun => {
    return { gate, trial, excused, excuses, warnings, environment };
  };
  const unproven = (summary: string, evidence: string[]): SuiteRun =>
    found(gateResult('suite', 'unproven', summary, { evidence, log: trial.log }));
  const accepted = async (): Promise<SuiteRun> => {
    const doubt = trial.passed ? undefined : await findEarlyStop(change, trial.tests ?? []);
    if (doubt) {
      const summary = `Only excused tests fail, but the suite may have stopped at them: ${doubt}. Fix those tests, or give each part of the suite a line in check_commands.`;
      return { ...unproven(summary, evidenceOf(trial)), mayHaveStopped: true };
    }
    const neverPassed = except(alwaysFailing, facts.failing);
    if (neverPassed.length > 0) {
      const summary = `${plural(neverPassed.length, 'test')} that ${neverPassed.length === 1 ? 'is' : 'are'} flaky on the base failed in every run with the change. Check that the change is not the cause.`;
      return unproven(summary, evidenceOf(trial, neverPassed));
    }
    const count = trial.tests ? ` (${plural(withStatus(trial.tests, 'passed').length, 'test')})` : '';
    const summary = `The suite passes${count}${trial.passed ? '' : ', apart from tests that are excused'}.`;
    return found(gateResult('suite', 'green', summary, { log: trial.log }));
  };
  const red = (environment?: string): SuiteRun => {
    const details = { evidence: evidenceOf(trial, held()), log: trial.log };
    return found(gateResult('suite', 'red', describeTrial('The suite', trial), details), environment);
  };

  // A flaky test may pass the next time, and let the rest of the suite run.
  const flakyNow = among(failuresOf(trial), facts.flaky);
  if (flakyNow.length > 0 && passesExcept(trial, excused)) await runAgain('suite-past-flaky', flakyNow);
  if (passesExcept(trial, excused)) return accepted();
  if (facts.suite === 'none') return red();
  const wasRed = allowRed && facts.suite === 'red';
  if (wasRed && facts.failing.length === 0 && !trial.fault && held().length === 0) {
    const summary = 'The suite is red, as on the base, and no report tells the failures apart. Set test_report.';
    return { ...unproven(summary, trial.tail), isRedWithoutReport: true };
  }
  // Only a test that the base has too can be the base's fault.
  const old = (): TestCase[] => among(held(), facts.tests ?? []);
  if (held().length > 0 && old().length === 0) return red();

  if (!trial.fault && old().length === held().length) {
    const first = held();
    await runAgain('suite-again', first);
    const passedNow = trial.passed || (first.length > 0 && !trial.fault && failuresOf(trial).length > 0);
    if (passedNow) {
      const flaky = [...except(first, held()), ...except(old(), first)];
      excuse(flaky, 'flaky: it passed in one of two runs');
      const what = flaky.length > 0 ? flaky.slice(0, 5).map(testId).join(', ') : trial.passed ? 'The suite' : '';
      if (what && (flaky.length > 0 || facts.suite !== 'flaky')) {
        warnings.push(`${what} passed in one of two runs. Check that the change did not make it flaky.`);
      }
    }
    if (passesExcept(trial, excused)) return accepted();
  }

  // If the base fails in the same way twice, the environment is at fault. If it fails only once, the test is flaky.
  const sharesFailure = (onBase: Trial): boolean =>
    onBase.fault !== undefined ||
    (held().length > 0 ? among(held(), failuresOf(onBase)).length > 0 : !passesExcept(onBase, excused));
  const tryBase = (label: string): Promise<Trial> =>
    trySuite(context, {
      label,
      commit: facts.base,
      note: 'Checking that the suite still passes on the base',
      afresh: true,
    });
  let onBase = await tryBase('base-now');
  if (!sharesFailure(onBase)) return red();
  if (!onBase.fault) {
    const first = among(held(), failuresOf(onBase));
    onBase = await tryBase('base-now-again');
    if (!onBase.fault) excuse(except(first, failuresOf(onBase)), 'flaky on the base');
    if (passesExcept(trial, excused)) return accepted();
    if (!sharesFailure(onBase)) return red();
  }
  return red(`${describeTrial('The suite', onBase).slice(0, -1)} on the base too, so the change is not the cause.`);
}
