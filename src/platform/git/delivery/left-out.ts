// Lists and saves the files of a tree that its snapshot lacks. No link is followed. Paths are as git names them.
import { createHash } from 'node:crypto';
import { constants, createReadStream, readdirSync, type Stats } from 'node:fs';
import { copyFile, link, mkdir, readlink, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../../errors.js';
import { orIfMissing } from '../../files/files.js';
import { groupBy } from '../../lists.js';
import { MAX_DELIVERED_BYTES, isCacheFile, isCompiled } from './caches.js';
import type { Git } from '../command.js';
import { remove } from '../../files/folders.js';
import { entryIn, junkFolderKind } from './junk.js';
import type { LeftOut } from './left-out-rules.js';
import { bytesOf, joinRecords, nameOf, splitRecords } from '../../files/names.js';
import { foldersOf } from './references.js';
import { GITLINK, differences, indexEntries } from '../store/trees.js';

export interface Listing {
  /** Kept out of snapshots by the engine. */
  isExcluded: (path: string) => boolean;
  /** Test reports and build state, which are never listed. */
  isDisposable: (path: string) => boolean;
  /** Which of the files to list. */
  isWanted: (path: string, stats: Stats) => boolean;
}

/** A file, or a folder that is junk as a whole. `root` is the untracked entry that holds it. */
interface Found {
  path: string;
  root: string;
  kind?: LeftOut['kind'];
  stats: Stats;
}

function namesIn(top: string, folder: string): string[] {
  try {
    return readdirSync(bytesOf(join(top, folder)), 'buffer').map(nameOf);
  } catch (error) {
    // A container may leave a folder that belongs to another user.
    if (hasCode(error, 'EACCES', 'ENOENT')) return [];
    throw error;
  }
}

function* walk(top: string, path: string, root: string, stopsAt: (path: string) => Found['kind']): Generator<Found> {
  const stats = entryIn(top, path);
  if (stats?.isFile() || stats?.isSymbolicLink()) yield { path, root, stats };
  if (!stats?.isDirectory()) return;
  const kind = stopsAt(path);
  if (kind) return yield { path, root: path, kind, stats };
  for (const name of namesIn(top, path)) if (name !== '.git') yield* walk(top, `${path}/${name}`, root, stopsAt);
}

export const filesUnder = (top: string, folder: string): string[] =>
  [...walk(top, folder, folder, () => undefined)].map(({ path }) => path);

/** The rule by which git ignores each path, if it does. */
export async function rulesFor(git: Git, paths: string[]): Promise<(string | undefined)[]> {
  if (paths.length === 0) return [];
  const input = joinRecords(paths.map((path) => `./${path}`));
  const args = ['check-ignore', '--no-index', '--verbose', '--non-matching', '-z', '--stdin'];
  // It exits with 1 when nothing is ignored.
  const records = splitRecords((await git.attempt(args, { input })).stdout);
  return paths.map((_, at) => {
    const [source = '', , pattern] = records.slice(at * 4, at * 4 + 4);
    if (!pattern || pattern.startsWith('!')) return undefined;
    return `\`${pattern}\` in ${source.endsWith('.gitignore') ? source : 'your global git excludes or .git/info/exclude'}`;
  });
}

/** Submodules that the engine has not provided. Git looks at nothing in their folders. */
async function unprovidedSubmodules(git: Git): Promise<string[]> {
  if (!entryIn(git.cwd, '.gitmodules')) return [];
  const paths = (await indexEntries(git)).flatMap(({ mode, path }) => (mode === GITLINK ? path : []));
  return paths.filter((path) => !entryIn(git.cwd, `${path}/.git`)?.isDirectory());
}

/** `git` has the snapshot in its index. Caches that git ignores are not listed. */
export async function listLeftOut(git: Git, { isExcluded, isDisposable, isWanted }: Listing): Promise<LeftOut[]> {
  const top = git.cwd;
  const [untracked, edited, submodules] = await Promise.all([
    git.records(['ls-files', '-z', '--others', '--directory']),
    differences(git, 'diff-files', []),
    unprovidedSubmodules(git),
  ]);
  const stopsAt = (folder: string): Found['kind'] => (isDisposable(folder) ? 'cache' : junkFolderKind(top, folder));
  const roots = [
    ...untracked.map((path) => path.replace(/\/$/, '')),
    ...edited.map(({ path }) => path).filter(isExcluded),
  ];
  const found = [
    ...roots.flatMap((root) => [...walk(top, root, root, stopsAt)]),
    ...submodules.map((path): Found => ({ path, root: path, kind: 'submodule', stats: entryIn(top, path) as Stats })),
  ].filter(({ path, kind, stats }) => stats && !isDisposable(path) && (kind || isWanted(path, stats)));
  const rules = await rulesFor(
    git,
    found.map(({ path }) => path),
  );

  const filesIn = (folder: string): string[] => {
    const skips = (inner: string): Found['kind'] =>
      inner !== folder && junkFolderKind(top, inner) === 'dependencies' ? 'dependencies' : undefined;
    return [...walk(top, folder, folder, skips)].flatMap(({ path, kind, stats }) =>
      !kind && isWanted(path, stats) ? path : [],
    );
  };
  const single = found.flatMap(({ path, root, kind, stats }, at): LeftOut[] => {
    const rule = rules[at];
    const isCache = kind === 'cache' || kind === 'dependencies' || (!kind && (isCacheFile(path) || isCompiled(path)));
    if (isCache && (rule || isExcluded(path))) return [];
    if (kind === 'dependencies') return isWanted(path, stats) ? [{ path, kind, files: [] }] : [];
    if (kind) return [{ path, kind, files: filesIn(path) }].filter(({ files }) => files.length > 0);
    if (isExcluded(path)) return [{ path: root, kind: 'provided', files: [path] }];
    if (rule) return [{ path: root, kind: 'ignored', rule, files: [path] }];
    return [{ path, kind: stats.size > MAX_DELIVERED_BYTES ? 'large' : 'cache', files: [path] }];
  });
  const groups = groupBy(single, ({ path, kind, rule }) => JSON.stringify([path, kind, rule]));
  return [...groups.values()].map((alike) => ({ ...alike[0]!, files: alike.flatMap(({ files }) => files) }));
}

/** Gives `to` these files of `from`, by hard links where it can, so that size costs neither time nor room. */
export async function saveFiles(from: string, to: string, paths: string[]): Promise<void> {
  // An earlier turn may have had a file or a link where a folder now goes.
  for (const folder of new Set(paths.flatMap(foldersOf)))
    if (entryIn(to, folder)?.isDirectory() === false) await remove(join(to, folder));
  for (const path of paths) {
    const [source, target] = [bytesOf(join(from, path)), bytesOf(join(to, path))];
    const stats = entryIn(from, path);
    if (!stats || stats.ino === entryIn(to, path)?.ino) continue;
    await remove(join(to, path));
    await mkdir(bytesOf(dirname(join(to, path))), { recursive: true });
    if (stats.isSymbolicLink()) await symlink(await readlink(source, 'buffer'), target);
    else
      await orIfMissing(
        link(source, target).catch(() => copyFile(source, target, constants.COPYFILE_FICLONE)),
        null,
      );
  }
}

async function digestOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(bytesOf(path))) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Whether two trees have the same plain file at `path`. */
export async function isSameFile(one: string, other: string, path: string): Promise<boolean> {
  const [a, b] = [entryIn(one, path), entryIn(other, path)];
  if (!a?.isFile() || !b?.isFile() || a.size !== b.size) return false;
  const digests = await Promise.all([one, other].map((top) => digestOfFile(join(top, path)))).catch(() => undefined);
  return digests !== undefined && digests[0] === digests[1];
}
