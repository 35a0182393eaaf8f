import type { PoolView } from '../pool/client/survey.js';
import type { ListedRun } from '../run/folder/list.js';

export const NO_POOL: PoolView = { runs: [] };

/** A worker has folders for the pool's runs too, which may since have gone to another. */
export const withPool = (own: ListedRun[], { runs }: PoolView): ListedRun[] => [
  ...own.filter(({ state }) => !runs.some((run) => run.state.workflowId === state.workflowId)),
  ...runs,
];
