// Where a run's worktree and clone lie. Many tools treat every file below a dot folder as hidden: Express will not
// serve it, and globs skip it. The default home is below one, so the trees go beside that folder.
import { mkdirSync, mkdtempSync, readlinkSync, rmdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../../errors.js';
import { entryAt, unlessMissing } from '../../files/files.js';
import { isUnder } from '../../sandbox/mounts.js';

const linkOf = (runDir: string): string => join(runDir, 'trees');

/** `~/storyrun-trees` for a path in `~/.local`. A path with no dot folder in it holds its trees itself. */
export const treesRootOf = (path: string): string => path.replace(/\/\..*/s, '/storyrun-trees');

/** A run's folder has a link to its trees, or holds them itself. */
export const treesDirOf = (runDir: string): string => unlessMissing(() => readlinkSync(linkOf(runDir))) ?? runDir;

/** Chooses the folder for a run that has no trees yet. It is never one in the person's `checkout`. */
export function placeTrees(runDir: string, checkout: string): void {
  const root = treesRootOf(runDir);
  const isPlaced = ['trees', 'worktree'].some((name) => entryAt(join(runDir, name)));
  if (root === runDir || isPlaced || isUnder(root, checkout)) return;
  try {
    for (const folder of [root, runDir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const folder = mkdtempSync(join(root, `${basename(dirname(runDir))}-${basename(runDir)}-`));
    // It is made again when a tree is, so a run that never gets one leaves nothing behind.
    rmdirSync(folder);
    symlinkSync(folder, linkOf(runDir));
  } catch (error) {
    // Another command has just placed them, or only the home itself may be written.
    if (!hasCode(error, 'EEXIST', 'EACCES', 'EROFS')) throw error;
  }
}

/** Removes the folder that held a run's trees, if it is empty. */
export function removeTreesFolder(runDir: string): void {
  const folder = treesDirOf(runDir);
  try {
    if (folder !== runDir) rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY')) throw error;
  }
}
