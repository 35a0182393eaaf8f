import { hasOutput } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { abortRefresh, beginRefresh } from '../refresh/flow.js';
import { noteRound } from '../run/state/rounds.js';
import { nothingUsed, type RunState } from '../run/state/state.js';
import type { Revisit } from '../run/transitions/flow.js';
import { doFirst, goOnFrom, judgeAgain, positionOf } from '../run/transitions/schedule.js';
import { endRound } from './due-stages.js';
import { keepInspectionOfDelivery } from './inspection.js';

/** Applies `refresh`, `refresh --abort` and `reopen`. Says whether the request applied. */
export function revisit(state: RunState, request: Revisit, plan: Plan): boolean {
  if (request.type === 'abort-refresh') return abortRefresh(state);
  // A refresh that was given up may have left its round open.
  endRound(state);
  noteRound(state, request.round);
  const { costUsd, meteredUsd } = state.used;
  if (request.type === 'refresh') beginRefresh(state, request);
  else reopen(state, request, plan);
  // Only a person's request renews the dollar cap, so that it bounds the story and all its rounds together.
  if (request.round) Object.assign(state.used, { costUsd, meteredUsd });
  // A review comes after the night that the story's batch was limited to.
  if (request.round) delete state.batch;
  return true;
}

function reopen(state: RunState, request: Extract<Revisit, { type: 'reopen' }>, plan: Plan): void {
  const position = request.stage === undefined ? 0 : positionOf(plan, request.stage);
  keepInspectionOfDelivery(state);
  Object.assign(state, { completed: false, plan: request.plan, used: nothingUsed(), baselined: false, verdict: null });
  // A tester that is left out has been shown the mutants of this code already.
  if (plan.pipeline.stages.slice(position).some((stage) => hasOutput(stage, 'tests'))) delete state.hadSurvivorsTurn;
  state.reopenedIn = ++state.attempt;
  const asked = request.round?.points ?? [{ text: request.note }];
  state.messages.push(...asked.map((point) => ({ ...point, at: request.at, via: 'reopen' as const })));
  if (asked.length > 0) goOnFrom(state, plan, position);
  else judgeAgain(state, plan);
  doFirst(state, { kind: 'prepare' });
}
