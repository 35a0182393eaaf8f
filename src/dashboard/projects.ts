import { basename } from 'node:path';
import type { RunState } from '../core/run/state.js';
import { groupBy } from '../core/stats.js';
import type { ListedRun } from '../host/runs/list.js';

export interface ProjectRuns {
  key: string;
  /** Its folder's name, or its whole path where two have one name. */
  name: string;
  latest: RunState;
}

/** The projects that have runs, the one with the latest first. */
export function projectsOf(runs: ListedRun[]): ProjectRuns[] {
  const latestFirst = runs.toSorted((a, b) => b.state.startedAt - a.state.startedAt);
  const projects = groupBy(latestFirst, ({ key }) => key).flatMap(([key, [run]]) =>
    run ? { key, name: basename(run.state.where.root), latest: run.state } : [],
  );
  return projects.map((project) => {
    const hasTwin = projects.some((other) => other !== project && other.name === project.name);
    return hasTwin ? { ...project, name: project.latest.where.root } : project;
  });
}
