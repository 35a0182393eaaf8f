// When a stage is blocked or out of re-runs, and the run can go on all the same.
import type { Plan } from '../project/plan/plan.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import type { Shortfall } from '../run/transitions/flow.js';
import { mayTakeBack, takeBackPass } from './passes.js';

export function giveUpPass(state: RunState, { stage }: StepOf<'turn'>, why: Shortfall, plan: Plan): boolean {
  // Gates that still run on the pass would put their result in place of the proof that had passed.
  if (!mayTakeBack(state) || state.steps.length > 0) return false;
  takeBackPass(state, plan, `The ${stage} did not finish the pass: ${why.text}`);
  return true;
}
