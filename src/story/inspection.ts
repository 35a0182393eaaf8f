// Says when a candidate needs no new inspection. The verifier reads every candidate all the same.
import type { Plan } from '../project/plan/plan.js';
import type { TurnEnded } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import { isDocument } from './due-stages.js';

export function noteInspection(state: RunState): void {
  const { candidate, tree, plan } = state;
  if (candidate) state.inspected = { commit: candidate.commit, tree, plan };
}

/** The inspection goes on holding through a turn that changes only documents. */
export function keepInspection(state: RunState, { tree, changes }: TurnEnded, plan: Plan): void {
  if (state.inspected && holdsForStageStart(state) && changes.every(({ path }) => isDocument(path, plan)))
    state.inspected.tree = tree;
}

const holdsForStageStart = ({ inspected, missed, stageStart, plan }: RunState): boolean =>
  inspected?.tree === stageStart && inspected.plan === plan && !missed.some(({ tree }) => tree === stageStart);

/** A delivery adds only the report to the candidate. */
export function keepInspectionOfDelivery({ inspected, candidate, tree }: RunState): void {
  if (inspected && inspected.commit === candidate?.commit) inspected.tree = tree;
}

/** Whether the candidate that was just made changes only wording or documents in work that has been inspected. */
export function isInspected(state: RunState): boolean {
  const { pass, passes, missed } = state;
  if (pass && passes.at(-1)?.kind === 'correction') return !missed.some(({ tree }) => tree === pass.passed.tree);
  // A commit hook may have changed `tree`. `stageStart` is the tree that the writers left.
  return holdsForStageStart(state);
}
