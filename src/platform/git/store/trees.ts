// Reads and derives trees in the store. Paths are as git names them.
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Git } from '../command.js';
import { resolveInTree } from '../delivery/links.js';
import { isUtf8Name, joinRecords } from '../../files/names.js';
import type { StoreAccess } from './store-access.js';

export const GITLINK = '160000';
export const LINK = '120000';
export const ABSENT = '000000';

export interface Entry {
  mode: string;
  id: string;
  path: string;
}

/** A path as it is afterwards; its mode is `ABSENT` when it is gone. */
export interface Difference extends Entry {
  before: { mode: string; id: string };
}

const LIST = ['ls-tree', '-r', '-z', '--full-tree'];

export const pathsIn = (git: Git, tree: string): Promise<string[]> => git.records([...LIST, '--name-only', tree]);

export async function entriesOf(git: Git, tree: string, wanted?: (path: string) => boolean): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const record of await git.records([...LIST, tree])) {
    const tab = record.indexOf('\t');
    const path = record.slice(tab + 1);
    if (wanted && !wanted(path)) continue;
    const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
    entries.push({ mode, id, path });
  }
  return entries;
}

export async function indexEntries(git: Git, flags: string[] = []): Promise<Entry[]> {
  return (await git.records(['ls-files', '-z', '--stage', ...flags])).map((record) => {
    const [mode = '', id = ''] = record.split(' ', 2);
    return { mode, id, path: record.slice(record.indexOf('\t') + 1) };
  });
}

/** Gives the text of each link of `tree`, and nothing for any other path. */
export async function linksIn(git: Git, tree: string): Promise<(path: string) => Promise<string | undefined>> {
  const links = new Map(
    (await entriesOf(git, tree)).flatMap(({ mode, id, path }) => (mode === LINK ? [[path, id]] : [])),
  );
  return async (path) => (links.has(path) ? git.run(['cat-file', 'blob', links.get(path)!]) : undefined);
}

/** Runs one of git's `diff-*` commands. */
export async function differences(git: Git, command: string, args: string[]): Promise<Difference[]> {
  const records = await git.records([command, '--raw', '-z', '--no-renames', '--ignore-submodules=dirty', ...args]);
  const found: Difference[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const [oldMode = '', mode = '', oldId = '', id = ''] = records[at]!.slice(1).split(' ');
    found.push({ mode, id, path: records[at + 1]!, before: { mode: oldMode, id: oldId } });
  }
  return found;
}

export const compare = async (git: Git, from: string, to: string): Promise<Difference[]> =>
  from === to ? [] : differences(git, 'diff-tree', ['-r', `${from}^{tree}`, `${to}^{tree}`]);

export async function putEntries(git: Git, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  const input = joinRecords(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
  await git.run(['update-index', '-z', '--index-info'], { input });
}

export function withEntries(store: StoreAccess, tree: string, entries: Entry[]): Promise<string> {
  return store.withIndex(null, async (git) => {
    await git.run(['read-tree', tree]);
    await putEntries(git, entries);
    return git.run(['write-tree']);
  });
}

/** `tree`, with the paths that `matches` accepts as they are in `source`. */
export async function withPathsFrom(
  store: StoreAccess,
  tree: string,
  source: string,
  matches: (path: string) => boolean,
): Promise<string> {
  const wanted = (await compare(store.git, tree, source)).filter(({ path }) => matches(path));
  if (wanted.length === 0) return store.git.run(['rev-parse', '--verify', `${tree}^{tree}`]);
  return withEntries(store, tree, wanted);
}

/** Accepts these files, and whatever is in these folders. */
export function amongPaths(paths: string[]): (path: string) => boolean {
  const named = new Set(paths);
  return (path) => {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (named.has(path.slice(0, end))) return true;
    }
    return named.has('');
  };
}

export async function withFiles(store: StoreAccess, tree: string, files: [string, string | Buffer][]): Promise<string> {
  const named = new Set(files.map(([path]) => path));
  const replaced = await entriesOf(store.git, tree, (path) => named.has(path));
  const modes = new Map(replaced.map(({ path, mode }) => [path, mode]));
  const entries: Entry[] = [];
  for (const [path, input] of files) {
    // Git would drop such a path with no more than a warning.
    if (/(^|\/)(\.\.|\.git|)(\/|$)/i.test(path)) throw new Error(`A repository cannot hold the path "${path}".`);
    const mode = modes.get(path);
    // A link stays while it reads the same. Any other text is a file's, and would not do as a link's target.
    if (mode === LINK && (await readThroughLinks(store.git, tree, path))?.equals(Buffer.from(input))) continue;
    const id = await store.git.run(['hash-object', '-w', '--no-filters', '--stdin'], { input });
    entries.push({ path, id, mode: mode === '100755' ? mode : '100644' });
  }
  return withEntries(store, tree, entries);
}

export async function readBlob(git: Git, tree: string, path: string): Promise<Buffer | undefined> {
  // An argument can only be UTF-8.
  const name = isUtf8Name(path) ? `${tree}:${path}` : (await entriesOf(git, tree)).find((e) => e.path === path)?.id;
  const blob = name ? await git.attempt(['cat-file', 'blob', name]) : undefined;
  if (blob?.ok) return blob.stdout;
  // Tells a missing file from a missing tree.
  await git.run(['cat-file', '-e', `${tree}^{tree}`]);
  return undefined;
}

/** A link reads as the file that it leads to, as it does for a program. One that leads to none reads as its own text. */
export async function readThroughLinks(git: Git, tree: string, path: string): Promise<Buffer | undefined> {
  const content = await readBlob(git, tree, path);
  // Almost every file has a line end, which spares listing the tree.
  if (!content?.length || content.includes('\n')) return content;
  const target = await resolveInTree(path, await linksIn(git, tree));
  return (target && target !== path && (await readBlob(git, tree, target))) || content;
}

export async function writeDiff(
  git: Git,
  [from, to]: [string, string],
  file: string,
  { binary = false, context = 3 }: { binary?: boolean; context?: number },
): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const form = binary ? ['--binary', '--full-index', '--no-renames'] : ['--find-renames'];
  const plain = ['--no-ext-diff', '--no-textconv', `--unified=${context}`];
  await git.run(['diff-tree', '-r', '-p', ...plain, ...form, `${from}^{tree}`, `${to}^{tree}`], { file });
}
