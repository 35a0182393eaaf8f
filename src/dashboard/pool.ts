import type { PoolView } from '../pool/client/states.js';
import type { ListedRun } from '../run/folder/list.js';

export const NO_POOL: PoolView = { runs: [] };

/**
 * The pool's view of a run replaces the local one, since a worker keeps folders for runs that may have moved to
 * another.
 */
export const withPool = (own: ListedRun[], { runs }: PoolView): ListedRun[] => [
  ...own.filter(({ state }) => !runs.some((run) => run.state.workflowId === state.workflowId)),
  ...runs,
];
