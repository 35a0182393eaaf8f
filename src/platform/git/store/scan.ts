// Brings an index up to date with a folder. `git add` would not do: it takes a nested repository for a submodule.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../errors.js';
import type { Git } from '../command.js';
import { entryIn, withoutJunk } from '../delivery/junk.js';
import { bytesOf, joinRecords, quoteName } from '../../files/names.js';
import { foldersOf } from '../delivery/references.js';
import { ABSENT, GITLINK, compare, differences, indexEntries, putEntries, type Difference } from './trees.js';

type Matcher = (path: string) => boolean;

interface ScanRules {
  base: string | undefined;
  isExcluded: Matcher;
  /** The index of the folder's own git. An ignored file counts if it has been added there, as by `git add --force`. */
  ownIndex?: string;
  /** Whether a submodule may point at this commit. */
  mayPointAt: (path: string, commit: string) => Promise<boolean>;
  /** The file system takes `a` and `A` for one name. */
  ignoresCase?: boolean;
}

/** The arguments of `ls-files` for the entries that an ignore rule matches. */
export const IGNORED = ['--cached', '--ignored', '--exclude-standard'];

const PLACEHOLDER = '.storyrun-placeholder';

async function update(git: Git, flags: string[], paths: string[]): Promise<void> {
  if (paths.length > 0) await git.run(['update-index', ...flags, '-z', '--stdin'], { input: joinRecords(paths) });
}

const forget = (git: Git, paths: string[]): Promise<void> => update(git, ['--force-remove'], paths);

/** A file that is not in the encoding that its attributes claim is taken as it is, where git would give up. */
async function add(git: Git, paths: string[]): Promise<void> {
  try {
    await update(git, ['--add', '--remove', '--replace'], paths);
  } catch (error) {
    if (!/fatal: (BOM is|failed to encode|encoding '|true\/false are no valid)/.test(messageOf(error))) throw error;
    const half = Math.ceil(paths.length / 2);
    if (paths.length > 1) return add(git, paths.slice(0, half)).then(() => add(git, paths.slice(half)));
    const path = paths[0]!;
    const id = await git.run(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input: `${quoteName(path)}\n` });
    const { mode } = await stat(bytesOf(join(git.cwd, path)));
    await putEntries(git, [{ mode: mode & 0o100 ? '100755' : '100644', id, path }]);
  }
}

const OTHERS = ['ls-files', '-z', '--others', '--exclude-standard'];
const listOthers = (git: Git): Promise<string[]> => git.records(OTHERS);

async function untrackedFiles(git: Git, others: string[], isExcluded: Matcher): Promise<string[]> {
  const placeholders: string[] = [];
  for (let listed = others; ; listed = await listOthers(git)) {
    const paths = await withoutJunk(
      git,
      listed.filter((path) => !isExcluded(path.replace(/\/$/, ''))),
    );
    // Git lists a nested repository as a folder, and looks inside only if the index has an entry there.
    const nested = paths
      .filter((path) => path.endsWith('/'))
      .map((folder) => folder + PLACEHOLDER)
      .filter((path) => !placeholders.includes(path));
    if (nested.length === 0) {
      await forget(git, placeholders);
      return paths.filter((path) => !path.endsWith('/'));
    }
    const id = await git.run(['hash-object', '-w', '--stdin']);
    await putEntries(
      git,
      nested.map((path) => ({ mode: '100644', id, path })),
    );
    placeholders.push(...nested);
  }
}

/** A blob that was committed against its attributes, as with CRLF under `text`, would look edited in every checkout. */
async function keepUntouched(git: Git, touched: Difference[]): Promise<void> {
  const files = touched.filter(({ mode, before }) => mode.startsWith('100') && before.mode.startsWith('100'));
  if (files.length === 0) return;
  const input = files.map(({ path }) => `${quoteName(path)}\n`).join('');
  const raw = (await git.ask(['hash-object', '--no-filters', '--stdin-paths'], { input }))?.split('\n') ?? [];
  const same = files.filter(({ before }, at) => raw[at] === before.id);
  if (same.length === 0) return;
  const staged = new Set(await git.records(['ls-files', '-z', '--stage']));
  const untouched = same.map(({ mode, before, path }) => ({ mode, id: before.id, path }));
  await putEntries(
    git,
    untouched.filter(({ mode, id, path }) => !staged.has(`${mode} ${id} 0\t${path}`)),
  );
}

/** An agent wrote that index, so it may be damaged, and may name paths that are not files of the folder. */
async function forcedFiles(git: Git, { ownIndex, isExcluded }: ScanRules): Promise<string[]> {
  if (!ownIndex) return [];
  const listed = await git
    .records(['ls-files', '-z', ...IGNORED], { env: { GIT_INDEX_FILE: ownIndex } })
    .catch(() => []);
  const isFile = (path: string): boolean =>
    !/(^|\/)(\.\.?|\.git|)(\/|$)/i.test(path) &&
    foldersOf(path).every((folder) => entryIn(git.cwd, folder)?.isDirectory()) &&
    Boolean(entryIn(git.cwd, path)?.isFile() || entryIn(git.cwd, path)?.isSymbolicLink());
  return listed.filter((path) => !isExcluded(path) && isFile(path));
}

/**
 * Finds index entries whose file was renamed to another case. Git misses this, since the old name still opens the file.
 */
async function renamedInCase(git: Git): Promise<[old: string, now: string][]> {
  const others = await git.records(['-c', 'core.ignorecase=false', ...OTHERS]);
  const tracked = others.length > 0 ? await git.records(['ls-files', '-z']) : [];
  const byLowerCase = new Map(tracked.map((path) => [path.toLowerCase(), path]));
  const folders = new Set(tracked.flatMap(foldersOf));
  return others.flatMap((now): [string, string][] => {
    const old = byLowerCase.get(now.toLowerCase());
    // A repository may spell one folder in two ways, of which such a file system shows only one.
    const differing = old && foldersOf(now).find((folder) => !old.startsWith(`${folder}/`));
    return old && !(differing && folders.has(differing)) ? [[old, now]] : [];
  });
}

/** A submodule goes back to the commit that the index had, unless the new one will do. */
async function keepPointers(
  git: Git,
  moved: Difference[],
  { base, mayPointAt }: ScanRules,
  tree: string,
): Promise<boolean> {
  if (moved.length === 0) return false;
  const news = base && new Set((await compare(git, base, tree)).map(({ path }) => path));
  const ids = new Map((await indexEntries(git)).map(({ path, id }) => [path, id]));
  const refused: Difference[] = [];
  for (const one of moved) {
    const isAsOnBase = news && !news.has(one.path);
    if (!isAsOnBase && !(await mayPointAt(one.path, ids.get(one.path) ?? ''))) refused.push(one);
  }
  await putEntries(
    git,
    refused.map(({ path, before }) => ({ path, ...before })),
  );
  return refused.length > 0;
}

/** Files that only an earlier snapshot added, and that are excluded or ignored by now. */
async function unwanted(git: Git, changes: Difference[], isExcluded: Matcher, newRules: boolean): Promise<string[]> {
  const added = changes.filter(({ before }) => before.mode === ABSENT).map(({ path }) => path);
  const ignored = new Set(newRules && added.length > 0 ? await git.records(['ls-files', '-z', ...IGNORED]) : []);
  return added.filter((path) => isExcluded(path) || ignored.has(path));
}

/** Returns the folder's tree. An excluded path that `base` has stays as the index has it. */
export async function scan(git: Git, rules: ScanRules): Promise<string> {
  const { base, isExcluded } = rules;
  const renamed = rules.ignoresCase ? (await renamedInCase(git)).filter(([old]) => !isExcluded(old)) : [];
  await forget(
    git,
    renamed.map(([old]) => old),
  );
  const [changed, others, listedAsForced] = await Promise.all([
    differences(git, 'diff-files', []),
    listOthers(git),
    forcedFiles(git, rules),
  ]);
  const dirty = changed.filter(({ path }) => !isExcluded(path));
  const isGone = ({ mode, before }: Difference): boolean =>
    mode === ABSENT || (mode === GITLINK && before.mode !== GITLINK);
  const touched = dirty.filter((entry) => !isGone(entry));
  const gone = dirty.filter(isGone).map(({ path }) => path);
  await forget(git, gone);

  // A folder that has taken a file's place shows only once the file is forgotten.
  const untracked = await untrackedFiles(git, gone.length > 0 ? await listOthers(git) : others, isExcluded);
  const forced = new Set(await withoutJunk(git, listedAsForced));
  const paths = [...touched.map(({ path }) => path), ...untracked];
  await add(git, [...new Set([...paths, ...forced])]);
  await keepUntouched(git, touched);
  const tree = await git.run(['write-tree']);

  const newRules = paths.some((path) => /(^|\/)\.gitignore$/.test(path));
  const dropped = base ? await unwanted(git, await compare(git, base, tree), isExcluded, newRules) : [];
  const stale = dropped.filter((path) => !forced.has(path));
  await forget(git, stale);
  const hasPutBack = await keepPointers(
    git,
    touched.filter(({ mode }) => mode === GITLINK),
    rules,
    tree,
  );
  return stale.length > 0 || hasPutBack ? git.run(['write-tree']) : tree;
}
