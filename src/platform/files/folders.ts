import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, link, lstat, mkdir, readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../errors.js';
import { entryAt, listFolder, orIfMissing } from './files.js';
import { runProgram } from '../processes/spawn/index.js';
import { bytesOf } from './names.js';

/** A link to a folder is not one. */
export const isFolder = async (path: string): Promise<boolean> => entryAt(bytesOf(path))?.isDirectory() ?? false;

export async function remove(path: string): Promise<void> {
  const attempt = (): Promise<void> => rm(bytesOf(path), { recursive: true, force: true, maxRetries: 3 });
  try {
    if (entryAt(bytesOf(path))) await orIfMissing(attempt(), undefined);
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    // Go's module cache, for one, is made of read-only folders.
    await runProgram({
      argv: ['chmod', '-R', 'u+rwX', path],
      cwd: '/',
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    });
    await attempt();
  }
}

/** A name to build under before renaming to `path`. What an earlier try left is removed. */
export async function draftOf(path: string): Promise<string> {
  const stem = `${basename(path)}.draft-`;
  await mkdir(dirname(path), { recursive: true });
  for (const name of await listFolder(dirname(path))) {
    if (name.startsWith(stem)) await remove(join(dirname(path), name));
  }
  return join(dirname(path), `${stem}${randomUUID()}`);
}

/** Gives `to` the files of `from` that it lacks. For files that never change, so a hard link will do. */
export async function linkMissing(from: string, to: string): Promise<void> {
  for (const entry of await orIfMissing(readdir(from, { withFileTypes: true }), [])) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) await linkMissing(source, target);
    else if (!(await orIfMissing(lstat(target), null))) {
      await mkdir(to, { recursive: true });
      await link(source, target).catch(() => copyFile(source, target, constants.COPYFILE_FICLONE));
    }
  }
}
