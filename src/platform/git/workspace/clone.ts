import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { exists } from '../../files/files.js';
import type { Checkout } from './checkout.js';
import { isFolder, remove } from '../../files/folders.js';
import type { Head } from './git-dir.js';
import { isWithin } from '../../files/names.js';
import { compare, differences } from '../store/trees.js';

/** The commit that a clone was last given. */
export const refOfClone = ({ name }: Checkout): string => `refs/storyrun/${name}`;

/** The clone's `.git` keeps its config and hooks, which a setup may have installed. */
export async function checkOutExactly(clone: Checkout, head: Head, keep: string[]): Promise<void> {
  const { store } = clone;
  const isWarm = (await isFolder(clone.top)) && (await exists(clone.index));
  const last = isWarm ? await store.refAt(refOfClone(clone)) : undefined;
  const isSame = last !== undefined && (await compare(store.git, last, head.commit)).length === 0;
  // The ref stays deleted until the end, so that after a crash nothing is assumed about the index.
  store.dropRef(refOfClone(clone));
  // Untracked files are removed first, so that a stray `.gitattributes` cannot affect what is written.
  if (isWarm) await clone.removeUntracked(keep);
  await clone.write(head.commit, last);
  if (!isSame) await clone.removeUntracked(keep);
  await clone.setHead(head, null);
  await store.setRef(refOfClone(clone), head.commit);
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
  for (const { path, commit, checkout } of await clone.submodules(refOfClone(clone))) {
    if (commit) paths.push(...(await untrackedIn(checkout)).map((inner) => `${path}/${inner}`));
  }
  return paths;
}

/** Whether a tracked file has been written since the checkout, even with the same text. */
export const isEdited = async (clone: Checkout): Promise<boolean> =>
  (await clone.withIndex((git) => differences(git, 'diff-files', []))).length > 0;
