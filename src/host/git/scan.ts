// Brings an index up to date with a folder. `git add` would not do: it takes a nested repository for a submodule.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.js';
import type { Git } from './command.js';
import { bytesOf, joinRecords, quoteName } from './names.js';
import { ABSENT, GITLINK, compare, differences, putEntries } from './trees.js';
import type { Difference } from './trees.js';

type Matcher = (path: string) => boolean;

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

const listOthers = (git: Git): Promise<string[]> => git.records(['ls-files', '-z', '--others', '--exclude-standard']);

async function untrackedFiles(git: Git, others: string[], isExcluded: Matcher): Promise<string[]> {
  const placeholders: string[] = [];
  for (let listed = others; ; listed = await listOthers(git)) {
    const paths = listed.filter((path) => !isExcluded(path.replace(/\/$/, '')));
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

/** Files that only an earlier snapshot added, and that are excluded or ignored by now. */
async function unwanted(git: Git, changes: Difference[], isExcluded: Matcher, newRules: boolean): Promise<string[]> {
  const added = changes.filter(({ before }) => before.mode === ABSENT).map(({ path }) => path);
  const listIgnored = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  const ignored = new Set(newRules && added.length > 0 ? await git.records(listIgnored) : []);
  return added.filter((path) => isExcluded(path) || ignored.has(path));
}

/** Returns the folder's tree. An excluded path that `base` has stays as the index has it. */
export async function scan(git: Git, base: string | undefined, isExcluded: Matcher): Promise<string> {
  const [changed, others] = await Promise.all([differences(git, 'diff-files', []), listOthers(git)]);
  const dirty = changed.filter(({ path }) => !isExcluded(path));
  const isGone = ({ mode, before }: Difference): boolean =>
    mode === ABSENT || (mode === GITLINK && before.mode !== GITLINK);
  const touched = dirty.filter((entry) => !isGone(entry));
  const gone = dirty.filter(isGone).map(({ path }) => path);
  await forget(git, gone);

  // A folder that has taken a file's place shows only once the file is forgotten.
  const untracked = await untrackedFiles(git, gone.length > 0 ? await listOthers(git) : others, isExcluded);
  const paths = [...touched.map(({ path }) => path), ...untracked];
  await add(git, paths);
  await keepUntouched(git, touched);
  const tree = await git.run(['write-tree']);

  const newRules = paths.some((path) => /(^|\/)\.gitignore$/.test(path));
  const stale = base ? await unwanted(git, await compare(git, base, tree), isExcluded, newRules) : [];
  await forget(git, stale);
  return stale.length > 0 ? git.run(['write-tree']) : tree;
}
