// A project keeps its key, and so its runs, briefs, batches, drafts and schedules, when its folder is renamed or moved.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isDiskFull } from '../../platform/errors.js';
import { unlessMissing } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import type { Home } from '../../platform/home.js';
import { CONFIG_FILES } from '../../project/find.js';
import { namesIn, stateIn } from './list.js';
import { locationsDir, readLocation, saveLocation, type Location } from './project-location.js';
import { projectKey, runDirOf } from './store.js';

/** The time of creation is part of the id, since an inode's number is reused for the next new folder. */
function folderIdOf(folder: string): string | null {
  const stats = unlessMissing(() => statSync(folder, { bigint: true }));
  return stats?.birthtimeNs ? `${stats.ino}-${stats.birthtimeNs}` : null;
}

/** Whether `old` is `root` itself, or a link to it. */
const leadsTo = (old: string, root: string): boolean => unlessMissing(() => realpathSync(old)) === root;

/** A snapshot of a file system has the same ids, so the old path must no longer have this one. */
const isSameFolder = (known: Location, here: Location): boolean =>
  here.folderId !== null &&
  known.folderId === here.folderId &&
  (leadsTo(known.root, here.root) || folderIdOf(known.root) !== here.folderId);

/** A run that was working during a move may have made its record's folder again at the old path. */
const holdsProject = ({ root, top }: Project): boolean =>
  root === top ? existsSync(join(top, '.git')) : CONFIG_FILES.some((name) => existsSync(join(root, name)));

/** The home learns of a move only from a command in the new folder. Until then, this says what has happened. */
export const describeIfMoved = (project: Project): string | null =>
  holdsProject(project)
    ? null
    : `The project is no longer in ${project.root}. If you moved it, run \`storyrun status\` in its new folder, and its runs and backlog follow.`;

/**
 * After a move to another file system only the records identify the project. A copy has them too, but then the original
 * still exists.
 */
function keyInRecords(home: Home, here: Location): string | undefined {
  for (const id of namesIn(here.runsDir)) {
    const copy = stateIn(join(here.runsDir, id), () => {});
    const dir = copy && runDirOf(home.dir, copy.workflowId);
    const own = dir && stateIn(dir, () => {});
    if (!own || own.pool || own.nonce !== copy.nonce) continue;
    if (leadsTo(own.where.root, here.root) || !holdsProject(own.where)) return dirname(own.workflowId);
  }
  return undefined;
}

function findKey(home: Home, here: Location): string {
  const usual = projectKey(home.taskQueue, here.root);
  if (isDeepStrictEqual(readLocation(home.dir, usual), here)) return usual;

  const keys = namesIn(locationsDir(home.dir)).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
  const known = new Map(keys.map((key) => [key, readLocation(home.dir, key)]));
  const keyWhere = (fits: (location: Location) => boolean): string | undefined =>
    [...known].find(([, location]) => location && fits(location))?.[0];
  const found = keyWhere((location) => isSameFolder(location, here)) ?? keyWhere(({ root }) => root === here.root);
  if (found) return found;
  if (!known.get(usual) && existsSync(join(home.dir, 'runs', usual))) return usual;

  // A project that has left this path took the usual key with it.
  let free = usual;
  for (let nth = 2; known.get(free); nth++) free = `${usual}-${nth}`;
  return keyInRecords(home, here) ?? free;
}

/** Returns the project's name in the home, and records where the project is now. */
export async function keyOfProject(home: Home, { root, top }: Project, runsDir: string): Promise<string> {
  const here = { root, top, runsDir, folderId: folderIdOf(root) };
  const key = findKey(home, here);
  if (isDeepStrictEqual(readLocation(home.dir, key), here)) return key;
  await saveLocation(home.dir, key, here).catch((error: unknown) => {
    // `status` has to work on a full disk, to say that it is full.
    if (!isDiskFull(error)) throw error;
  });
  return key;
}
