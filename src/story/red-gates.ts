// A red gate fails the attempt whatever the verdict says. Where it is also clear who has to fix it, no verifier is paid.
import { redGates, type Proof } from '../gates/proof.js';
import { oneLine } from '../platform/text.js';
import { hasOutput } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import type { RunState } from '../run/state/state.js';
import { activeWriters, isVerdictNext } from '../run/transitions/schedule.js';
import { beginAttempt, spendRetry } from './attempts.js';
import { clearOwnersOf, ownersOfGate } from './gate-owners.js';
import { mayUndoPass, undoPass } from './passes.js';
import { referredEdits } from './referrals.js';
import { issueForGate, routeByGates } from './route.js';

function needsVerdict(state: RunState, proof: Proof, plan: Plan): boolean {
  const red = redGates(proof);
  const owners = red.map((result) => clearOwnersOf(result, state, plan));
  const writers = activeWriters(state, plan);
  const isUnclear = owners.some(
    (stages) => stages.length === 0 || !stages.every((stage) => writers.some(({ name }) => name === stage)),
  );
  // A note is how the tester says that the source is at fault.
  const isContested =
    writers.some((stage) => hasOutput(stage, 'tests') && owners.flat().includes(stage.name)) &&
    (state.covers.some(({ note }) => note) || state.covers.every(({ untestable }) => untestable));
  // The owner has been told of this gate, so it may be the wrong stage, or the story may ask too much.
  const isRepeated = red.some((result) =>
    state.guidance?.issues.some(({ gate, location }) => gate && location === issueForGate(result).location),
  );
  const hasQuestions = proof.expectations.length > 0 || referredEdits(state, state.attempt).length > 0;
  // A person reads the result of the last attempt, and should get all that is wrong with it.
  const isLast = state.used.retries >= plan.config.max_retries;
  return isUnclear || isContested || isRepeated || hasQuestions || isLast;
}

/** Sends the work back in place of the verdict that is about to start, if a red gate leaves nothing to judge. */
export function skipVerdict(state: RunState, plan: Plan): void {
  const { proof } = state;
  const [first] = proof ? redGates(proof) : [];
  // After a refresh the fault may lie with the new base.
  if (!isVerdictNext(state, plan) || !proof || !first || state.refresh) return;
  if (mayUndoPass(state)) return undoPass(state, plan, `The work no longer passed: ${oneLine(first.summary)}`);
  if (state.pass || needsVerdict(state, proof, plan)) return;

  // No verdict has checked the points of the last one yet.
  const open = state.guidance?.issues.filter(({ gate }) => !gate) ?? [];
  const unjudged = state.guidance?.unjudged ?? !state.guidance;
  const retry = routeByGates(proof, plan.pipeline, (result) => ownersOfGate(result, state, plan));
  spendRetry(state, retry);
  beginAttempt(state, retry, plan);
  if (state.guidance) Object.assign(state.guidance, { issues: [...open, ...state.guidance.issues], unjudged });
}
