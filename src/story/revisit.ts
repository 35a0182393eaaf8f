import { hasOutput } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { abortRefresh, beginRefresh } from '../refresh/flow.js';
import { nothingUsed, type RunState } from '../run/state/state.js';
import type { Revisit } from '../run/transitions/flow.js';
import { doFirst, goOnFrom, positionOf } from '../run/transitions/schedule.js';
import { endRound } from './due-stages.js';
import { keepInspectionOfDelivery } from './inspection.js';

/** Applies `refresh`, `refresh --abort` and `reopen`. Says whether the request applied. */
export function revisit(state: RunState, request: Revisit, plan: Plan): boolean {
  if (request.type === 'abort-refresh') return abortRefresh(state);
  // A refresh that was given up may have left its round open.
  endRound(state);
  if (request.type === 'refresh') return beginRefresh(state, request);
  const position = request.stage === undefined ? 0 : positionOf(plan, request.stage);
  keepInspectionOfDelivery(state);
  Object.assign(state, { completed: false, plan: request.plan, used: nothingUsed(), baselined: false, verdict: null });
  // A tester that is left out has been shown the mutants of this code already.
  if (plan.pipeline.stages.slice(position).some((stage) => hasOutput(stage, 'tests'))) delete state.hadSurvivorsTurn;
  state.reopenedIn = ++state.attempt;
  state.messages.push({ text: request.note, at: request.at, via: 'reopen' });
  goOnFrom(state, plan, position);
  doFirst(state, { kind: 'prepare' });
  return true;
}
