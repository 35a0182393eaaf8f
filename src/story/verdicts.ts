import type { Verdict } from '../agents/outputs/schemas.js';
import { withExpectationsJudged } from '../gates/expectations/ties.js';
import type { Proof } from '../gates/proof.js';
import type { Plan } from '../project/plan/plan.js';
import { takeVerdict, type Reading } from '../run/findings/ledger.js';
import { warningsToAnswer } from '../run/state/caveats.js';
import { countCriteria } from '../run/state/requests.js';
import { pointsOf } from '../run/state/rounds.js';
import type { RunState } from '../run/state/state.js';
import { failAttempt } from './attempts.js';
import { disputeVerdict } from './disputes.js';
import { fixOrDeliver, mayUndoPass, rejectedChoices, undoPass } from './passes.js';
import { continueWithWiderScope } from './referrals.js';
import { route } from './route.js';
import { widen } from './widen.js';

/**
 * After a verdict, this delivers the work, fixes small faults, widens the scope, disputes the verdict or fails the
 * attempt.
 */
export function followVerdict(state: RunState, given: Verdict, check: Reading, plan: Plan): void {
  const verdict = withoutTiesToChecks(given, state, plan);
  const proof = withExpectationsJudged(state.proof as Proof, verdict, countCriteria(state, plan));
  const next = route(verdict, proof, plan.pipeline);
  Object.assign(state, { verdict, proof, weighed: state.messages.length });
  keepAnswers(state, verdict);
  const rejected = rejectedChoices(state, verdict);
  takeVerdict(state.ledger, verdict, check);

  if (mayUndoPass(state)) {
    if (rejected.size > 0) return undoPass(state, plan, `The ${check.stage} disagreed with a design choice.`, rejected);
    if (next.kind !== 'deliver') return undoPass(state, plan, `The work no longer passed: ${next.reason}`);
  }
  state.pass = null;
  if (next.kind === 'deliver') {
    if (state.ledger.some(({ end, fix }) => !end && fix?.tried === false)) widen(state, verdict, plan);
    return fixOrDeliver(state, plan);
  }
  if (next.kind === 'retry' && widen(state, verdict, plan)) return continueWithWiderScope(state, verdict, next, plan);
  if (next.kind === 'unfinishable' || !disputeVerdict(state, verdict, proof, plan)) failAttempt(state, verdict, plan);
}

/** A red check on the pull request is no reason for a test to expect something else. */
function withoutTiesToChecks(verdict: Verdict, state: RunState, plan: Plan): Verdict {
  const checks = pointsOf(state, plan).flatMap(({ source, criterion }) => (source.kind === 'check' ? criterion : []));
  if (checks.length === 0) return verdict;
  return { ...verdict, expectations: verdict.expectations?.filter(({ criterion }) => !checks.includes(criterion)) };
}

function keepAnswers(state: RunState, { warning_answers = [] }: Verdict): void {
  const warnings = warningsToAnswer(state);
  const given = warning_answers.flatMap(({ warning, ...answer }) => {
    const text = warnings[warning - 1];
    return text === undefined ? [] : [{ warning: text, ...answer }];
  });
  const older = (state.answers ?? []).filter(({ warning }) => !given.some((one) => one.warning === warning));
  if (given.length > 0) state.answers = [...older, ...given];
}
