import { hasOutput, stageNamed } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import type { RunState } from '../state/state.js';
import type { StepOf } from '../state/steps.js';
import type { Shortfall } from './flow.js';

/** An inspection that fails stops nothing. The report says that it is missing. */
export function missInspection(
  state: RunState,
  { id, stage, task }: StepOf<'turn'>,
  why: Shortfall,
  plan: Plan,
): boolean {
  if (why.blocked || !hasOutput(stageNamed(plan.pipeline, stage), 'findings')) return false;
  const title = plan.taskRun?.tasks[task ?? -1]?.title;
  state.missed.push({ step: id, stage, task, title, tree: state.tree, why: why.text });
  return true;
}
