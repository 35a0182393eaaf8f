// Says what a run needs of the person: how urgently, and which command.
import type { RunState } from './state.js';
import { holdOf, statusOf, type Status } from './status.js';

/** Whether the run stands still until a person acts. */
export function needsPerson(state: RunState): boolean {
  const hold = holdOf(state);
  return (
    !state.completed && hold !== null && !['cancelled', 'queued'].includes(hold.status) && hold.until === undefined
  );
}

/** The one command to type next, as it stands. `adviceFor` has what to do before it, and the other choices. */
export function nextCommand(state: RunState): string {
  const { id, build } = state;
  const hold = holdOf(state);
  if (state.completed || (hold?.status === 'cancelled' && build?.phase === 'end')) return `storyrun report ${id}`;
  if (hold?.status === 'cancelled') return `storyrun run ${state.pool ? '--pool ' : ''}${id}`;
  if (hold?.status === 'waiting') return `storyrun approve ${id}`;
  if (hold?.code === 'build_failed') return `storyrun cancel ${id}`;
  return needsPerson(state) ? `storyrun resume ${id}` : `storyrun wait ${id}`;
}

const ORDER: Status[] = ['escalated', 'waiting', 'running', 'paused', 'queued', 'completed', 'cancelled'];

/**
 * Sorts runs that need a person first, with the longest waiting on top, then those under way, then the rest, latest
 * first.
 */
export function byNeed(a: RunState, b: RunState): number {
  const [first, second] = [statusOf(a), statusOf(b)];
  const hasEnded = first === 'completed' || first === 'cancelled';
  return (
    Number(needsPerson(b)) - Number(needsPerson(a)) ||
    ORDER.indexOf(first) - ORDER.indexOf(second) ||
    (hasEnded ? b.updatedAt - a.updatedAt : needsPerson(a) ? a.updatedAt - b.updatedAt : a.startedAt - b.startedAt)
  );
}
