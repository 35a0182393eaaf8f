import { createHash } from 'node:crypto';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, listFolder } from '../../files/files.js';
import { draftOf, isFolder, remove } from '../../files/folders.js';
import { missingAmong } from '../store/refs.js';
import { BASE_REF } from '../store/store.js';
import { compare } from '../store/trees.js';
import { Checkout } from './checkout.js';
import { configure, forgetConfig, sanitizeGitDir, type Head } from './git-dir.js';

export async function populateCheckout(checkout: Checkout, tree: string, head: Head): Promise<void> {
  await remove(checkout.index);
  await checkout.write(tree);
  await checkout.setHead(head);
  for (const { commit, checkout: inner } of await checkout.submodules(tree)) {
    if (commit) await populateCheckout(inner, commit, { commit });
  }
}

export const holdsFiles = async ({ top }: Checkout): Promise<boolean> => (await listFolder(top)).length > 0;

/** Says whether the worktree had to be made. It appears whole or not at all. */
export async function ensureWorktree(worktree: Checkout, head: Head, tree: string): Promise<boolean> {
  const { store, top, exclusions } = worktree;
  const there = await isFolder(top);
  if (!there || !(await store.refAt(BASE_REF))) await store.setRef(BASE_REF, head.commit);
  if (there) {
    if (!(await exists(join(top, '.git', 'HEAD')))) await worktree.setHead(head);
    return false;
  }
  const draft = new Checkout(store, worktree.name, await draftOf(top), exclusions);
  await populateCheckout(draft, tree, head);
  await remove(top);
  await rename(draft.top, top);
  return true;
}

export function snapshotRef(label: string): string {
  const safe = label.replace(/[^\w-]+/g, '-').slice(0, 100);
  const suffix = safe && safe === label ? '' : `-${createHash('sha256').update(label).digest('hex').slice(0, 8)}`;
  return `refs/snapshots/${safe}${suffix}`;
}

export async function restore(worktree: Checkout, tree: string): Promise<void> {
  const wanted = await worktree.store.git.run(['rev-parse', '--verify', `${tree}^{tree}`]);
  // This takes two rounds, because undoing an edit to a `.gitignore` reveals the files that it hid.
  for (let round = 0; round < 2; round++) {
    const held = await worktree.save();
    if (held === wanted) return;
    await worktree.write(wanted);
    if (!worktree.isUserCheckout) await followPointers(worktree, held, wanted);
  }
}

/** A submodule that stays at its commit keeps its files, with any edits. */
async function followPointers(worktree: Checkout, held: string, wanted: string): Promise<void> {
  for (const { path, commit, checkout } of await worktree.submodules(wanted)) {
    const isFilled = await holdsFiles(checkout);
    if (isFilled && !(await compare(worktree.store.git, held, wanted)).some((one) => one.path === path)) continue;
    if (commit) {
      await (isFilled ? restore(checkout, commit) : populateCheckout(checkout, commit, { commit }));
      await checkout.setHead({ commit });
    } else if (isFilled) {
      // The submodule is emptied. If it stayed at its old commit, the next snapshot would record that commit again.
      await saveAll(checkout);
      await remove(checkout.top);
      await mkdir(checkout.top);
    }
  }
}

export async function resetHead(worktree: Checkout, head: Head): Promise<void> {
  await worktree.store.setRef(BASE_REF, head.commit);
  await forgetConfig(worktree.top);
  await worktree.setHead(head);
}

/** `saveRest` is called once the files have been recorded, for what a snapshot does not hold. */
export async function removeWorktree(worktree: Checkout, saveRest: () => Promise<void>): Promise<void> {
  // The worktree is renamed before it is removed, since a half-removed one would look as if its files had been deleted.
  const discarded = await draftOf(worktree.top);
  if (!(await isFolder(worktree.top))) return;
  await worktree.store.ensure();
  await saveAll(worktree);
  await saveCommits(worktree);
  await saveRest();
  await rename(worktree.top, discarded);
  await remove(discarded);
}

/** Copies into the store any stashes and branches that were made with the worktree's own git. */
async function saveCommits({ store, top, exclusions }: Checkout): Promise<void> {
  const gitDir = join(top, '.git');
  await sanitizeGitDir(gitDir);
  if (!(await exists(join(gitDir, 'HEAD')))) return;
  // The engine's git must not run under what a job has configured.
  await forgetConfig(top);
  await configure(store, gitDir, exclusions.lines);
  const git = store.git.with({ GIT_DIR: gitDir });
  const tips = await git.ask(['for-each-ref', '--format=%(objectname)', 'refs/heads']);
  const stashes = await git.ask(['rev-list', '--walk-reflogs', 'refs/stash', '--']);
  const own = [...(await missingAmong(store.git, `${tips} ${stashes}`.match(/[0-9a-f]{40,64}/g) ?? []))];
  if (own.length > 0) await store.git.copyCommit(gitDir, own);
  for (const commit of own) await store.setRef(`refs/saved/commit-${commit}`, commit);
}

async function saveAll(checkout: Checkout): Promise<void> {
  for (const inner of await checkout.submodules(await checkout.save())) {
    if (await holdsFiles(inner.checkout)) await saveAll(inner.checkout);
  }
}
