import type { ListedRun } from '../host/runs/list.js';
import type { Range } from '../host/runs/work.js';

/** A run in the pool, as of its last checkpoint. */
export interface PoolRun extends ListedRun {
  work?: Range;
  temporalUrl: string | null;
}

export interface PoolView {
  runs: PoolRun[];
  problem?: string;
}

export const NO_POOL: PoolView = { runs: [] };

/** A worker has folders for the pool's runs too, which may since have gone to another. */
export const withPool = (own: ListedRun[], { runs }: PoolView): ListedRun[] => [
  ...own.filter(({ state }) => !runs.some((run) => run.state.workflowId === state.workflowId)),
  ...runs,
];
