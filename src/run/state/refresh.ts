import type { RefreshRecord } from './records.js';
import type { RunState } from './state.js';

/** Whether a turn or a person has added to what the merge left. */
export const hasNewWork = ({ refresh, turns, tree }: RunState): boolean =>
  Boolean(refresh?.move && (turns.length > refresh.turns || tree !== refresh.move.tree));

/** Returns the commit that the undelivered work is counted from. */
export const startOfWork = ({ refresh, delivered, base }: RunState): string => (refresh ? base : (delivered ?? base));

/** Returns the refreshes that are delivered, and the one under way. */
export function refreshesOf({ refresh, refreshes = [], turns }: RunState): RefreshRecord[] {
  if (!refresh?.move) return refreshes;
  const { from, to, tip, ref, conflicts } = refresh.move;
  return [...refreshes, { from, to, tip, ref, conflicts, judged: turns.length > refresh.turns }];
}

export const EMPTIED =
  "Once its conflicts were resolved, nothing was left of the story's change. " +
  'If you have merged it, delete its branch and take it out of any depends_on.';

export const isAboutToMove = ({ queue }: RunState): boolean => queue.flat().some(({ kind }) => kind === 'move');

export function endRefresh(state: RunState): void {
  if (!state.refresh) return;
  state.refreshes = refreshesOf(state);
  delete state.refresh;
}
