// The tips that a refresh has replaced. They are refs in the person's repository, so that they outlive the run's folder.
import type { Git } from '../command.js';

const folderOf = (id: string): string => `refs/storyrun/before-refresh/${id}`;

export const oldTipRef = (id: string, commit: string): string => `${folderOf(id)}/${commit.slice(0, 12)}`;

export async function keepOldTip(git: Git, id: string, commit: string): Promise<void> {
  await git.run(['update-ref', '--no-deref', oldTipRef(id, commit), commit]);
}

/** Whether all that `other` holds is in `commit`, as it is or as a copy, or was carried there by a refresh. */
export async function isCarriedBy(git: Git, id: string, commit: string, other: string): Promise<boolean> {
  const range = [`${commit}...${other}`, '--not', `--glob=${folderOf(id)}/*`];
  return (await git.ask(['rev-list', '--cherry-pick', '--right-only', ...range, '--'])) === '';
}

/** Whether the branch held this commit before one of its refreshes. */
export async function wasOnBranch(git: Git, id: string, commit: string): Promise<boolean> {
  return Boolean(await git.ask(['for-each-ref', '--count=1', `--contains=${commit}`, `${folderOf(id)}/`]));
}
