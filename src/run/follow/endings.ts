import type { RunState } from '../state/state.js';
import { holdOf, isQueued, statusOf, type Status } from '../state/status.js';

export const EXIT_INTERRUPTED = 130;

/** Of several runs, the one that most needs attention gives the code. */
const EXIT_CODES: [Status, number][] = [
  ['escalated', 2],
  ['waiting', 2],
  ['cancelled', 4],
  ['paused', 3],
  // A run stays queued only behind a story that needs a person.
  ['queued', 2],
];

export function exitCodeOf(states: RunState[]): number {
  // An inspection with a gap must not pass for a clean one.
  if (states.some(({ kind, completed, missed }) => kind === 'task' && completed && missed.length > 0)) return 2;
  return exitCodeFor(states.map(statusOf));
}

export const exitCodeFor = (statuses: Status[]): number =>
  EXIT_CODES.find(([status]) => statuses.includes(status))?.[1] ?? 0;

/** `patienceMs` is the longest pause to sit through. One that only a person can end is longer than any limit. */
export function endsFollowing(state: RunState, patienceMs: number, now: number): boolean {
  const hold = holdOf(state);
  if (!hold) return state.completed;
  if (isQueued(state)) return false;
  return hold.status !== 'paused' || (hold.until ?? Infinity) - now > patienceMs;
}

/**
 * Returns when the run last showed that it moves. A paused run is not expected to show anything until its pause ends.
 */
export function lastSignOfLife(state: RunState, liveAt: number): number {
  const hold = holdOf(state);
  return hold ? (hold.until ?? Infinity) : Math.max(state.updatedAt, liveAt);
}
