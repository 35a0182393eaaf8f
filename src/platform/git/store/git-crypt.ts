// git-crypt keeps its keys in the git directory. Only the store's git, which no job runs, is given the way to them.
// The trees get the files decrypted, and a filter that knows those files by their content and holds no key.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, readFile, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../../errors.js';
import { exists, writeText } from '../../files/files.js';
import { remove } from '../../files/folders.js';
import { attributeOf } from '../delivery/junk.js';
import type { Unfit } from '../delivery/left-out-rules.js';
import { bytesOf, joinRecords, quoteName } from '../../files/names.js';
import type { Setting } from '../settings.js';
import type { StoreAccess } from './store-access.js';
import { changedFiles } from '../delivery/survey.js';
import { entriesOf, type Entry } from './trees.js';

const HEADER = Buffer.from('\0GITCRYPT\0');
const PAIRS = 'git-crypt-pairs';

/** git-crypt configures one filter for each key that the checkout has unlocked. */
const filtersOf = (store: StoreAccess): string[] => [
  ...new Set(readFileSync(join(store.dir, 'config'), 'utf8').match(/(?<=^\[filter ")git-crypt[\w-]*(?=")/gm)),
];

/** The keys are linked and not copied, so that `git-crypt lock` takes them away from runs too. */
export async function linkKeys(store: StoreAccess): Promise<void> {
  if (filtersOf(store).length === 0) return;
  const own = join(await store.source.run(['rev-parse', '--absolute-git-dir']), 'git-crypt');
  const keys = (await exists(own)) ? own : join(await store.source.commonDir(), 'git-crypt');
  const link = join(store.dir, 'git-crypt');
  if ((await readlink(link).catch(() => '')) === keys) return;
  await remove(link);
  await symlink(keys, link).catch((error: unknown) => (hasCode(error, 'EEXIST') ? undefined : Promise.reject(error)));
}

/**
 * Returns the filters for a tree's own git. They pass unknown content through unchanged, which the engine never takes
 * over.
 */
export function keylessFilters(store: StoreAccess): Setting[] {
  const lookUp = (way: string): string =>
    `d="$(git rev-parse --git-common-dir)/${PAIRS}"; mkdir -p "$d" && f=$(mktemp "$d/XXXXXX") && cat >"$f" || exit; ` +
    `k="$d/${way}-$(git hash-object --no-filters "$f")"; [ -f "$k" ] || k="$f"; cat "$k" && rm "$f"`;
  return filtersOf(store).flatMap((name) =>
    ['clean', 'smudge'].map((way): Setting => [`filter.${name}.${way}`, lookUp(way)]),
  );
}

/** Which of `paths` the attributes of `tree` give to git-crypt. */
function marked(store: StoreAccess, tree: string, paths: string[]): Promise<Set<string>> {
  return store.withIndex(null, async (git) => {
    await git.run(['read-tree', tree]);
    const filters = await attributeOf(git, 'filter', paths, ['--cached']);
    return new Set(paths.filter((_, at) => filters[at]?.startsWith('git-crypt')));
  });
}

/** Lists the files that git-crypt encrypts. The list is empty unless the user's checkout is unlocked. */
export async function encryptedFiles(store: StoreAccess, tree: string): Promise<Entry[]> {
  if (filtersOf(store).length === 0) return [];
  const files = (await entriesOf(store.git, tree)).filter(({ mode }) => mode.startsWith('100'));
  const paths = await marked(
    store,
    tree,
    files.map(({ path }) => path),
  );
  return files.filter(({ path }) => paths.has(path));
}

async function decrypt(
  store: StoreAccess,
  tree: string,
  files: Entry[],
): Promise<{ id: string; plainId: string; plain: Buffer }[]> {
  if (files.length === 0) return [];
  const folder = join(store.dir, `decrypted-${randomUUID()}`);
  await mkdir(folder);
  try {
    return await store.withIndex(null, async (bare) => {
      const git = bare.with({ GIT_WORK_TREE: folder }, folder);
      await git.run(['read-tree', tree]);
      await git.run(['checkout-index', '-z', '--stdin'], { input: joinRecords(files.map(({ path }) => path)) });
      const input = files.map(({ path }) => `${quoteName(path)}\n`).join('');
      const ids = (await git.run(['hash-object', '--no-filters', '--stdin-paths'], { input })).split('\n');
      const texts = await Promise.all(files.map(({ path }) => readFile(bytesOf(join(folder, path)))));
      return files.map(({ id }, at) => ({ id, plainId: ids[at]!, plain: texts[at]! }));
    });
  } finally {
    await remove(folder);
  }
}

/** Gives a tree's keyless filter both forms of each encrypted file of `commit`. */
export async function providePairs(store: StoreAccess, gitDir: string, commit: string): Promise<void> {
  const fileOf = (way: string, id: string): string => join(gitDir, PAIRS, `${way}-${id}`);
  const lacking: Entry[] = [];
  for (const file of await encryptedFiles(store, commit))
    if (!(await exists(fileOf('smudge', file.id)))) lacking.push(file);
  for (const { id, plainId, plain } of await decrypt(store, commit, lacking)) {
    await writeText(fileOf('clean', plainId), await store.git.bytes(['cat-file', 'blob', id]), { fsync: false });
    await writeText(fileOf('smudge', id), plain, { fsync: false });
  }
}

/** Changed files that would put on the branch in plain text what git-crypt is meant to hide. */
export async function unencryptedIn(store: StoreAccess, from: string, to: string): Promise<Unfit[]> {
  const search = ['grep', '-q', '-F', 'filter=git-crypt', from, to, '--', ':(glob)**/.gitattributes'];
  if (!(await store.git.attempt(search)).ok) return [];
  const changed = (await changedFiles(store.git, from, to)).filter(
    ({ bytes, mode }) => bytes > 0 && mode.startsWith('100'),
  );
  const paths = changed.map(({ path }) => path);
  const secret = new Set([...(await marked(store, from, paths)), ...(await marked(store, to, paths))]);
  const known = await decrypt(store, from, await encryptedFiles(store, from));
  const unfit: Unfit[] = [];
  for (const { path, id } of changed) {
    if (known.some((file) => file.plainId === id && file.id !== id))
      unfit.push({ path, problem: 'is a copy in plain text of a file that git-crypt encrypts' });
    else if (secret.has(path) && (await store.git.bytes(['cat-file', 'blob', id])).indexOf(HEADER) !== 0)
      unfit.push({
        path,
        problem: 'belongs to git-crypt, and would be committed in plain text. Only an unlocked checkout can encrypt it',
      });
  }
  return unfit;
}
