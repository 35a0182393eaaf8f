// New files that stay out of a snapshot although git does not ignore them. Paths are as git names them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt } from '../../files/files.js';
import { MAX_DELIVERED_BYTES, isCacheFile, isCacheFolder, isDependencyFolder } from './caches.js';
import type { Git } from '../command.js';
import type { LeftOut } from './left-out-rules.js';
import { bytesOf, joinRecords } from '../../files/names.js';
import { foldersOf } from './references.js';

export const entryIn = (top: string, path: string): ReturnType<typeof entryAt> => entryAt(bytesOf(join(top, path)));

/** A linked worktree, a clone or a copy of one. A generator's `git init` makes none of these, so its files are work. */
function isCheckout(top: string, folder: string): boolean {
  const inGitDir = (name: string): ReturnType<typeof entryAt> => entryIn(top, `${folder}/.git${name}`);
  const gitDir = inGitDir('');
  if (!gitDir?.isDirectory()) return gitDir !== undefined;
  if (inGitDir('/objects/info/alternates')) return true;
  const config = inGitDir('/config')?.isFile() && readFileSync(bytesOf(join(top, folder, '.git/config')), 'utf8');
  return /^\[remote /m.test(config || '');
}

export function junkFolderKind(top: string, folder: string): LeftOut['kind'] | undefined {
  const holds = (name: string): boolean => entryIn(top, `${folder}/${name}`) !== undefined;
  if (isDependencyFolder(folder, holds)) return 'dependencies';
  if (isCacheFolder(folder, holds)) return 'cache';
  return isCheckout(top, folder) ? 'checkout' : undefined;
}

export async function attributeOf(git: Git, name: string, paths: string[], flags: string[] = []): Promise<string[]> {
  if (paths.length === 0) return [];
  const records = await git.records(['check-attr', ...flags, '-z', '--stdin', name], { input: joinRecords(paths) });
  return paths.map((_, at) => records[at * 3 + 2] ?? '');
}

/** `paths` are untracked; a nested repository ends with a slash. A folder that holds tracked files is never junk. */
export async function withoutJunk(git: Git, paths: string[]): Promise<string[]> {
  const junk = new Set([...new Set(paths.flatMap(foldersOf))].filter((folder) => junkFolderKind(git.cwd, folder)));
  if (junk.size > 0)
    for (const folder of (await git.records(['ls-files', '-z'])).flatMap(foldersOf)) junk.delete(folder);
  const kept = paths.filter((path) => !isCacheFile(path) && !foldersOf(path).some((folder) => junk.has(folder)));

  const large = kept.filter((path) => (entryIn(git.cwd, path)?.size ?? 0) > MAX_DELIVERED_BYTES);
  const filters = await attributeOf(git, 'filter', large);
  return kept.filter((path) => !large.includes(path) || filters[large.indexOf(path)] === 'lfs');
}
