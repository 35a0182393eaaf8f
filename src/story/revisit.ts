import type { Plan } from '../project/plan/plan.js';
import { abortRefresh, beginRefresh } from '../refresh/flow.js';
import { nothingUsed, type RunState } from '../run/state/state.js';
import type { Revisit } from '../run/transitions/flow.js';
import { doFirst, goOnFrom } from '../run/transitions/schedule.js';

/** Applies `refresh`, `refresh --abort` and `reopen`. Says whether the request applied. */
export function revisit(state: RunState, request: Revisit, plan: Plan): boolean {
  if (request.type === 'refresh') return beginRefresh(state, request);
  if (request.type === 'abort-refresh') return abortRefresh(state);
  Object.assign(state, { completed: false, plan: request.plan, used: nothingUsed(), baselined: false, verdict: null });
  delete state.hadSurvivorsTurn;
  state.attempt++;
  state.messages.push({ text: request.note, at: request.at, via: 'reopen' });
  goOnFrom(state, plan, 0);
  doFirst(state, { kind: 'prepare' });
  return true;
}
