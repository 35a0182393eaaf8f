import type { Plan } from '../../project/plan/plan.js';
import type { QueueDecision } from '../state/events.js';
import type { RunState } from '../state/state.js';
import { escalate } from './schedule.js';

/** Whether nothing has been built on the run's base yet, so that the base may still change. */
export const isUnbuilt = ({ turns, parent, base, published }: RunState): boolean =>
  turns.length === 0 && parent === base && published === null;

/** A run that has work to do and no slot has to queue for one. */
export function queueForSlot(state: RunState, { config, story }: Plan): void {
  if (!state.queueing || state.queueing.hasSlot) return;
  const needs = isUnbuilt(state) ? (story.depends_on ?? []) : [];
  state.queueing = { hasSlot: false, slots: config.max_parallel_stories, needs };
  state.hold = { status: 'queued', code: 'slot', message: 'It waits for its turn.' };
}

/** A pause that ends by itself keeps the slot: the next story would only meet the same limit. */
export function giveUpSlot(state: RunState): void {
  if (state.steps.length > 0) return;
  if (state.completed) delete state.batch;
  if (state.queueing && (state.completed || (state.hold && state.hold.until === undefined)))
    state.queueing.hasSlot = false;
}

/** Applies what the queue has decided. Says whether it applied. */
export function followQueue(state: RunState, ruling: QueueDecision): boolean {
  if (ruling.type === 'over-limit') {
    escalate(state, ruling.code, ruling.message);
    return true;
  }
  if (state.hold?.status !== 'queued' || !state.queueing) return false;
  state.queueing.hasSlot = ruling.type === 'admitted';
  state.hold = ruling.type === 'admitted' ? null : { status: 'queued', code: ruling.code, message: ruling.message };
  return true;
}
