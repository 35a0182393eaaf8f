// When a stage is blocked or out of re-runs, and the run can go on all the same.
import { owes, stageNamed } from '../pipeline.js';
import type { Plan } from '../plan.js';
import { mayTakeBack, takeBackPass } from './passes.js';
import type { RunState, StepOf } from './state.js';

export interface Shortfall {
  blocked: boolean;
  text: string;
}

/** An inspection that fails stops nothing. The report says that it is missing. */
export function missInspection(
  state: RunState,
  { id, stage, task }: StepOf<'turn'>,
  why: Shortfall,
  plan: Plan,
): boolean {
  if (why.blocked || !owes(stageNamed(plan.pipeline, stage), 'findings')) return false;
  const title = plan.errand?.tasks[task ?? -1]?.title;
  state.missed.push({ step: id, stage, task, title, tree: state.tree, why: why.text });
  return true;
}

export function giveUpPass(state: RunState, { stage }: StepOf<'turn'>, why: Shortfall, plan: Plan): boolean {
  // Gates that still run on the pass would put their result in place of the proof that had passed.
  if (!mayTakeBack(state) || state.steps.length > 0) return false;
  takeBackPass(state, plan, `The ${stage} did not finish the pass: ${why.text}`);
  return true;
}
