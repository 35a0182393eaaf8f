// While the suite runs, the gates are judged once in a second clone as if it had passed. That verdict is thrown away. But
// each single file's trial is recorded under its label, so the real judgement finds it done.
import { isRunnable } from '../diff/edits.js';
import type { CandidateChange, SuiteRun, TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import { except, withStatus } from '../reports/test-case.js';
import { asReported } from '../test-files/locate.js';
import { readSetup } from '../trees/setup-state.js';
import { allOrFirstError, idleCores, isIsolated } from './more-clones.js';
import { tryAlone } from './variant.js';

/** Ends the look ahead at one gate, because it needs a whole suite or because the real suite has ended. */
export class NotAhead extends Error {}

/** A second clone must have this much of the suite's time left after its setup. */
const LEAST_GAIN_MS = 1000;

async function isWorthIt({ context, facts }: CandidateChange, second: CandidateChange['context']): Promise<boolean> {
  const setupMs = (await readSetup(second, 'clone')).ready ? 0 : ((await readSetup(context, 'clone')).ready?.ms ?? 0);
  return facts.suite === 'green' && (facts.suiteMs ?? 0) > setupMs + LEAST_GAIN_MS;
}

/**
 * Calls `judge` with the change in the second clone, and returns once no trial is running there. `suite` is the suite's
 * first run, and `tested` what came of it.
 */
export async function lookAhead(
  change: CandidateChange,
  suite: Promise<unknown>,
  tested: Promise<TestedChange>,
  judge: (assumed: TestedChange) => Promise<void>,
): Promise<void> {
  const { context, candidate, facts, files } = change;
  const written = files.after.filter(isRunnable);
  if (!isIsolated(context.config) || !context.config.test_selection_command || written.length === 0) return;
  let hasEnded = false;
  void Promise.allSettled([suite]).then(() => (hasEnded = true));
  const second = { ...context, workspace: context.workspace.inClone(2) };

  // Each choice is recorded, so that a step that is entered again finishes its running trial in the right clone.
  const mayBegin = await context.step.once('ahead', async () => {
    if (!(await isWorthIt(change, second))) return false;
    if (context.freeCores) return context.freeCores() > 1;
    while (!hasEnded) if ((await idleCores()) > 0) return true;
    return false;
  });
  if (!mayBegin) return;
  async function beforeTrial(label: string, only: string | undefined): Promise<void> {
    if (only === undefined || !(await context.step.once(`${label}.ahead`, async () => !hasEnded))) throw new NotAhead();
  }

  const trial: SuiteRun['trial'] = {
    passed: true,
    outcome: 'passed',
    tail: [],
    ms: facts.suiteMs ?? 0,
    hasCleanBuild: true,
  };
  const assumed: SuiteRun = { gate: gateResult('suite', 'green', ''), trial, excused: [], excuses: [], warnings: [] };
  const ahead: TestedChange = { ...change, context: second, suite: assumed, beforeTrial };
  const inSecond = context.step.once('ahead-done', () =>
    untilNotAhead(async () => {
      const tests = [...(facts.tests ?? [])];
      for (const file of written) {
        const alone = await tryAlone(ahead, candidate, file.path);
        // If the tests do not pass in this clone, nothing that fails in it shows anything.
        if (!alone.passed) return;
        tests.push(...except(withStatus(alone.tests ?? asReported([file]), 'passed'), tests));
      }
      await judge({ ...ahead, suite: { ...assumed, trial: { ...trial, tests: facts.tests && tests } } });
    }),
  );
  // The first clone has to run these too, and need not wait for the second's last trial.
  const inFirst = tested.then(async (real) => {
    for (const { path } of real.suite.trial.passed ? written : []) await tryAlone(real, candidate, path);
  });
  await allOrFirstError([inSecond, inFirst]);
}

export async function untilNotAhead(work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof NotAhead)) throw error;
  }
}
