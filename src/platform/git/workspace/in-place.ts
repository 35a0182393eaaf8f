import { dirname } from 'node:path';
import { UserError } from '../../errors.js';
import { tipOf } from '../repository/branches.js';
import { remove } from '../../files/folders.js';
import { scratchDirOf } from './layout.js';
import { BASE_REF, type Store } from '../store/store.js';
import { removeTreesFolder } from './trees-folder.js';
import type { Workspace } from '../types.js';

/** What differs when the worktree is the person's own checkout: its `.git` is theirs, and it is never made or removed. */
export function inPlace(store: Store, branch: string, cloneTop: string, usual: Workspace): Workspace {
  const git = store.source;
  async function requireBranch(): Promise<void> {
    if ((await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) === `refs/heads/${branch}`) return;
    throw new UserError(`The checkout has left ${branch}, where this build works in place.`, {
      next: `Run \`git switch ${branch}\`.`,
    });
  }
  /** A commit that was made on the branch in mid-step is about to be left behind, so it gets a branch of its own. */
  async function keepTip(next: string): Promise<void> {
    const tip = await tipOf(git, branch);
    if (!tip || (await git.attempt(['merge-base', '--is-ancestor', tip, next])).ok) return;
    await git.run(['update-ref', `refs/heads/${branch}-kept-${tip.slice(0, 8)}`, tip], { env: await store.identity() });
  }
  async function moveTo(commit: string): Promise<void> {
    await requireBranch();
    await store.send(commit);
    await keepTip(commit);
    await git.run(['reset', '--quiet', '--mixed', commit], { env: await store.identity() });
    await store.setRef(BASE_REF, commit);
  }
  return {
    ...usual,
    async ensure(base) {
      await requireBranch();
      await store.ensure();
      await store.fetch(base);
      if (!(await store.refAt(BASE_REF))) await store.setRef(BASE_REF, base);
      return false;
    },
    restore: (tree) => requireBranch().then(() => usual.restore(tree)),
    resetHead: moveTo,
    publish: (commit, name, expected) =>
      name === branch ? moveTo(commit).then(() => 'published') : usual.publish(commit, name, expected),
    async removeTrees() {
      for (const folder of [cloneTop, scratchDirOf(dirname(store.dir))]) await remove(folder);
      removeTreesFolder(dirname(store.dir));
    },
  };
}
