import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { exists } from '../../files/files.js';
import type { Checkout } from './checkout.js';
import { isFolder, remove } from '../../files/folders.js';
import type { Head } from './git-dir.js';
import { isWithin } from '../../files/names.js';
import { compare } from '../store/trees.js';

/** The commit that the clone was last given. */
export const CLONE_REF = 'refs/storyrun/clone';

/** The clone's `.git` keeps its config and hooks, which a setup may have installed. */
export async function checkOutExactly(clone: Checkout, head: Head, keep: string[]): Promise<void> {
  const { store } = clone;
  const isWarm = (await isFolder(clone.top)) && (await exists(clone.index));
  const last = isWarm ? await store.refAt(CLONE_REF) : undefined;
  const isSame = last !== undefined && (await compare(store.git, last, head.commit)).length === 0;
  // The ref stays deleted until the end, so that after a crash nothing is assumed about the index.
  store.dropRef(CLONE_REF);
  // Untracked files are removed first, so that a stray `.gitattributes` cannot affect what is written.
  if (isWarm) await clone.removeUntracked(keep);
  await clone.write(head.commit, last);
  if (!isSame) await clone.removeUntracked(keep);
  await clone.setHead(head, null);
  await store.setRef(CLONE_REF, head.commit);
  for (const { path, commit, checkout } of await clone.submodules(head.commit)) {
    const inside = keep.filter((kept) => isWithin(kept, path)).map((kept) => kept.slice(path.length + 1));
    if (commit) await checkOutExactly(checkout, { commit }, inside);
    // Another commit's files must not stand in. A `.git` that is a file is one that the setup fetched.
    else if (await isFolder(join(checkout.top, '.git'))) {
      await remove(checkout.top);
      await mkdir(checkout.top);
    }
  }
}

export async function untrackedIn(clone: Checkout): Promise<string[]> {
  if (!(await exists(join(clone.top, '.git')))) return [];
  const paths = await clone.untracked();
  for (const { path, commit, checkout } of await clone.submodules(CLONE_REF)) {
    if (commit) paths.push(...(await untrackedIn(checkout)).map((inner) => `${path}/${inner}`));
  }
  return paths;
}
