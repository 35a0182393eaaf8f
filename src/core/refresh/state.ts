import type { RunState } from '../run/state.js';

/** A path that git could not merge. `story` and `base` say what each side did to it. */
export interface Conflict {
  path: string;
  story: 'changed' | 'deleted';
  base: 'changed' | 'deleted';
}

/** One refresh, as the report tells it. */
export interface RefreshRecord {
  /** The base before and after. */
  from: string;
  to: string;
  /** The branch's tip before, and the ref that keeps it. */
  tip: string;
  ref: string;
  conflicts: Conflict[];
  /** Whether the verifier has read the result. */
  judged: boolean;
}

export const KEPT = [
  'baseRef',
  'base',
  'dependencies',
  'parent',
  'published',
  'tree',
  'stageStart',
  'candidate',
  'covers',
  'proof',
  'verdict',
  'widenings',
  'missed',
] as const;

/** A refresh that is under way or has stopped. The branch stays as it was delivered until this is. */
export interface Refresh {
  /** What it takes to go back. */
  before: Pick<RunState, (typeof KEPT)[number]>;
  /** How many turns the run had had. */
  turns: number;
  /** A person has changed the files or the plan since. */
  edited?: true;
  /** Null until the work has been moved. */
  move: Move | null;
}

export interface Move extends Omit<RefreshRecord, 'judged'> {
  /** The files as the merge left them. */
  tree: string;
  /** What the story's commits change. They were proven or are a person's, so no scope is held against them. */
  carried: string[];
  /** For the candidate's message: the commits that became part of it, and their authors. */
  folded: string;
}

/** Whether a turn or a person has added to what the merge left. */
export const hasNewWork = ({ refresh, turns, tree }: RunState): boolean =>
  Boolean(refresh?.move && (turns.length > refresh.turns || tree !== refresh.move.tree));

/** What the undelivered work is counted from. */
export const startOfWork = ({ refresh, delivered, base }: RunState): string => (refresh ? base : (delivered ?? base));

/** Those that are delivered, and the one under way. */
export function refreshesOf({ refresh, refreshes = [], turns }: RunState): RefreshRecord[] {
  if (!refresh?.move) return refreshes;
  const { from, to, tip, ref, conflicts } = refresh.move;
  return [...refreshes, { from, to, tip, ref, conflicts, judged: turns.length > refresh.turns }];
}

export const EMPTIED =
  "Once its conflicts were resolved, nothing was left of the story's change. " +
  'If you have merged it, delete its branch and take it out of any depends_on.';
