// A submodule is another repository, so a run delivers nothing that was done inside one.
import { join } from 'node:path';
import { ABSENT, amongPaths, compare, withPathsFrom } from '../store/trees.js';
import type { Checkout } from '../workspace/checkout.js';
import { holdsFiles, populateCheckout, restore } from '../workspace/worktree.js';
import { entryIn } from './junk.js';

/** Paths are as git names them. `files` are relative to the submodule. */
export interface SubmoduleEdit {
  path: string;
  files: string[];
}

/** The edits since a time, committed or not. Older ones are the setup's, or a person's. The patch applies at the top. */
export async function submoduleEdits(
  outer: Checkout,
  tree: string,
  since: number,
  above = '',
): Promise<(SubmoduleEdit & { patch: Buffer })[]> {
  const edits: (SubmoduleEdit & { patch: Buffer })[] = [];
  for (const { path: own, commit, checkout } of await outer.submodules(tree)) {
    if (!commit || !(await holdsFiles(checkout))) continue;
    const [path, { store }] = [join(above, own), checkout];
    const now = await checkout.save();
    const files = (await compare(store.git, commit, now))
      .filter(({ path: file, mode }) => mode === ABSENT || (entryIn(checkout.top, file)?.ctimeMs ?? 0) >= since)
      .map(({ path: file }) => file);
    if (files.length > 0) {
      const edited = await withPathsFrom(store, commit, now, amongPaths(files));
      const form = ['--binary', '--full-index', '--no-renames', `--src-prefix=a/${path}/`, `--dst-prefix=b/${path}/`];
      edits.push({ path, files, patch: await store.git.bytes(['diff-tree', '-r', '-p', ...form, commit, edited]) });
    }
    edits.push(...(await submoduleEdits(checkout, commit, since, path)));
  }
  return edits;
}

/** Undoes those edits, and puts each submodule's HEAD where `tree` has it. */
export async function resetSubmodules(
  outer: Checkout,
  tree: string,
  edits: SubmoduleEdit[],
  above = '',
): Promise<void> {
  if (outer.isUserCheckout) return;
  for (const { path: own, commit, checkout } of await outer.submodules(tree)) {
    if (!commit) continue;
    const path = join(above, own);
    const files = edits.find((edit) => edit.path === path)?.files;
    if (!(await holdsFiles(checkout))) await populateCheckout(checkout, commit, { commit });
    else if (files)
      await restore(checkout, await withPathsFrom(checkout.store, await checkout.save(), commit, amongPaths(files)));
    await checkout.setHead({ commit });
    await resetSubmodules(checkout, commit, edits, path);
  }
}
