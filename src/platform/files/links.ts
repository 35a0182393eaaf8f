// The engine works outside the sandbox on folders that a job has written, where any name may be a link to anywhere.
import { readdirSync } from 'node:fs';
import { lstat, realpath, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isUnder } from '../sandbox/mounts.js';
import { orIfMissing, unlessMissing } from './files.js';

/** Whether `path`, or the nearest folder above it that exists, really lies in `root`. */
export async function staysIn(root: string, path: string): Promise<boolean> {
  if (!(await orIfMissing(lstat(path), null))) return staysIn(root, dirname(path));
  const real = await realpath(path).catch(() => undefined);
  return real !== undefined && isUnder(real, await realpath(root));
}

export async function isPlainFileIn(root: string, path: string): Promise<boolean> {
  return Boolean((await lstat(path).catch(() => undefined))?.isFile()) && staysIn(root, path);
}

/** Removes the links and named pipes below `folder`, except those whose relative path matches `spares`. */
export async function dropLinks(folder: string, spares: RegExp, below = ''): Promise<void> {
  const entries = unlessMissing(() => readdirSync(join(folder, below), { withFileTypes: true })) ?? [];
  const drop = async (entry: (typeof entries)[number]): Promise<void> => {
    const path = join(below, entry.name);
    if (entry.isFile() || spares.test(path)) return;
    await (entry.isDirectory() ? dropLinks(folder, spares, path) : rm(join(folder, path), { force: true }));
  };
  await Promise.all(entries.map(drop));
}
