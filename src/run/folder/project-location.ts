// Where each project of a home is now. The home's other files name a project's folder as it was when they were
// written, and are corrected as they are read, so a move is one atomic write that no running worker can undo.
import { readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { entryAt, writeJson } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { isMap, parseJson } from '../../platform/json.js';
import { isUnder } from '../../platform/sandbox/mounts.js';
import type { RunState } from '../state/state.js';

export interface Location extends Project {
  /** Where the records are. */
  runsDir: string;
  /** This identifies the folder even after a rename. It is null where the file system cannot tell. */
  folderId: string | null;
}

export const locationsDir = (homeDir: string): string => join(homeDir, 'projects');

/** A damaged file counts as missing, and the next command in the project writes it again. */
export function readLocation(homeDir: string, key: string): Location | undefined {
  const file = join(locationsDir(homeDir), `${key}.json`);
  const value = entryAt(file) && parseJson(readFileSync(file, 'utf8'));
  if (!isMap(value) || value.format !== 1) return undefined;
  const { root, top, runsDir, folderId } = value as unknown as Location;
  return { root, top, runsDir, folderId };
}

export const saveLocation = (homeDir: string, key: string, location: Location): Promise<void> =>
  writeJson(join(locationsDir(homeDir), `${key}.json`), { format: 1, ...location });

/** `projectDir` is one of the home's folders for a project, such as `runs/KEY` or `outbox/KEY`. */
export const locationFor = (projectDir: string): Location | undefined =>
  readLocation(dirname(dirname(projectDir)), basename(projectDir));

export const movedPath = (path: string, from: string, to: string): string =>
  isUnder(path, from) ? join(to, relative(from, path)) : path;

/** Corrects the paths in a stored state, in case its project has been moved since. */
export function atPresentLocation(state: RunState): RunState {
  const { where } = state;
  const now = locationFor(dirname(where.dir));
  if (!now || (now.root === where.root && now.top === where.top)) return state;
  // The run's commits keep the project in the folder of the repository where it began.
  const root = movedPath(where.root, where.top, now.top);
  const record = join(now.runsDir, state.id);
  // The state names logs and patches in the record.
  const inJson = (folder: string): string => JSON.stringify(`${folder}/`).slice(1, -1);
  const moved = JSON.parse(JSON.stringify(state).replaceAll(inJson(where.record), () => inJson(record))) as RunState;
  const worktree = state.build?.inPlace ? root : where.worktree;
  return { ...moved, where: { ...where, root, top: now.top, record, worktree } };
}
