import type { RunState } from '../core/run/state.js';
import { groupBy } from '../core/stats.js';
import type { ListedRun } from '../host/runs/list.js';

export interface ProjectRuns {
  key: string;
  /** Its folder's name, with as much of its path as tells it from the others. */
  name: string;
  latest: RunState;
}

function nameAmong(roots: string[], root: string): string {
  const ends = root.split('/').map((_, at, parts) => parts.slice(-at - 1).join('/'));
  return ends.find((end) => !roots.some((other) => other !== root && other.endsWith(`/${end}`))) ?? root;
}

/** The projects that have runs, the one with the latest first. */
export function projectsOf(runs: ListedRun[]): ProjectRuns[] {
  const latestFirst = runs.toSorted((a, b) => b.state.startedAt - a.state.startedAt);
  const latest = groupBy(latestFirst, ({ key }) => key).flatMap(([, [run]]) => run ?? []);
  const roots = latest.map(({ state }) => state.where.root);
  return latest.map(({ key, state }) => ({ key, name: nameAmong(roots, state.where.root), latest: state }));
}
