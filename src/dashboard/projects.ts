import { homedir } from 'node:os';
import { groupsOf } from '../platform/lists.js';
import { shellQuote } from '../platform/text.js';
import { shortNames } from '../project/short-names.js';
import type { ListedRun } from '../run/folder/list.js';
import { describeIfMoved } from '../run/folder/project-key.js';
import type { RunState } from '../run/state/state.js';
import type { Project } from './api.js';

export interface ProjectRuns {
  key: string;
  name: string;
  latest: RunState;
}

/** The projects that have runs, the one with the latest first. */
export function projectsOf(runs: ListedRun[]): ProjectRuns[] {
  // Local runs come first, since only they know where the project's records are.
  const isPooled = ({ state }: ListedRun): number => Number(Boolean(state.pool));
  const latestFirst = runs.toSorted((a, b) => isPooled(a) - isPooled(b) || b.state.startedAt - a.state.startedAt);
  const latest = groupsOf(latestFirst, ({ key }) => key).flatMap(([, [run]]) => run ?? []);
  const names = shortNames(latest.map(({ state }) => state.where.root));
  return latest.map(({ key, state }) => ({ key, name: names.get(state.where.root) ?? key, latest: state }));
}

export function folderOf({ where }: RunState): Pick<Project, 'cd' | 'moved'> {
  const [root, home] = [where.root, `${homedir()}/`];
  const folder = root.startsWith(home) ? `~/${shellQuote(root.slice(home.length))}` : shellQuote(root);
  return { cd: `cd ${folder}`, moved: describeIfMoved(where) };
}
