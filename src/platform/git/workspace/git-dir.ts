// Sets up the `.git` of the worktree and of the clean clone. Agents, hooks and tests use it; the engine keeps its
// records in the store.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, exists, readTextIfExists, writeText } from '../../files/files.js';
import { isFolder, remove } from '../../files/folders.js';
import { dropLinks } from '../../files/links.js';
import { configText } from '../settings.js';
import { keylessFilters, providePairs } from '../store/git-crypt.js';
import { packedRefsFor } from '../store/refs.js';
import type { Store } from '../store/store.js';

const UNDER_WAY = [
  ...['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD', 'BISECT_START'],
  ...['rebase-merge', 'rebase-apply', 'sequencer', 'index.lock', 'HEAD.lock', 'config.lock', 'packed-refs.lock'],
];

async function put(gitDir: string, name: string, text: string): Promise<void> {
  const path = join(gitDir, name);
  if (!entryAt(path)?.isFile() || (await readTextIfExists(path)) !== text)
    await writeText(path, text, { fsync: false });
}

/** Hooks may be links, and the engine writes nothing among these. */
const LEFT_ALONE = /^((commit-)?hooks|modules|lfs)\/|^hooks$/;

/**
 * A job can write to this `.git`, so this removes the links and the `commondir` file that could redirect the engine
 * elsewhere.
 */
export async function sanitizeGitDir(gitDir: string): Promise<void> {
  if (!(await isFolder(gitDir))) return remove(gitDir);
  await Promise.all([dropLinks(gitDir, LEFT_ALONE), remove(join(gitDir, 'commondir'))]);
}

export interface Head {
  commit: string;
  /** Without one, HEAD is detached. */
  branch?: string | undefined;
}

/**
 * Makes `top/.git` a repository with no remote, or repairs it. It borrows the store's objects, which git never writes to
 * from here. A hard link would be the person's own file.
 */
export async function prepareGitDir(store: Store, top: string, head: Head, ignored: string[]): Promise<void> {
  const gitDir = join(top, '.git');
  await sanitizeGitDir(gitDir);
  for (const folder of ['refs/heads', 'refs/tags', 'hooks']) mkdirSync(join(gitDir, folder), { recursive: true });
  await put(gitDir, 'objects/info/alternates', `${join(store.dir, 'objects')}\n`);
  const shallow = await readTextIfExists(join(store.dir, 'shallow'));
  if (shallow) await put(gitDir, 'shallow', shallow);

  if (!(await exists(join(gitDir, 'config')))) await configure(store, gitDir, ignored);
  const ref = `refs/heads/${head.branch}`;
  await put(
    gitDir,
    'packed-refs',
    await packedRefsFor(store, await readTextIfExists(join(gitDir, 'packed-refs')), ref),
  );
  await providePairs(store, gitDir, head.commit);

  await Promise.all(UNDER_WAY.map((name) => remove(join(gitDir, name))));
  if (!head.branch) return put(gitDir, 'HEAD', `${head.commit}\n`);
  await Promise.all([remove(join(gitDir, ref)), remove(join(gitDir, `${ref}.lock`))]);
  await put(gitDir, ref, `${head.commit}\n`);
  await put(gitDir, 'HEAD', `ref: ${ref}\n`);
}

export async function configure(store: Store, gitDir: string, ignored: string[]): Promise<void> {
  const fromStore = (name: string): string => readFileSync(join(store.dir, name), 'utf8');
  await put(gitDir, 'info/exclude', `${fromStore('info/exclude')}${ignored.join('\n')}\n`);
  await put(gitDir, 'info/attributes', fromStore('info/attributes'));
  const config = fromStore('config').replace('bare = true', 'bare = false');
  await put(gitDir, 'config', config + configText(keylessFilters(store)));
}

/** Drops what was configured in `top/.git`. Its stash, branches and commits stay. */
export async function forgetConfig(top: string): Promise<void> {
  if (!(await isFolder(join(top, '.git')))) return;
  for (const name of ['config', 'config.worktree', 'commondir', 'info']) await remove(join(top, '.git', name));
}
