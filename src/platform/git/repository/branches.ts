// Branches in the person's repository.
import { join } from 'node:path';
import { UserError } from '../../errors.js';
import { listFolder, readTextIfExists } from '../../files/files.js';
import type { Git } from '../command.js';
import type { Store } from '../store/store.js';
import type { Workspace } from '../types.js';

export async function tipOf(git: Git, branch: string): Promise<string | null> {
  return (await git.ask(['show-ref', '--verify', '--hash', `refs/heads/${branch}`])) ?? null;
}

/**
 * Whether the branch is checked out in any worktree. One that is being rebased or bisected counts, as it does for git.
 */
export async function isInUse(git: Git, branch: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  if ((await git.run(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${ref}`)) return true;
  const common = await git.commonDir();
  const linked = (await listFolder(join(common, 'worktrees'))).map((name) => join(common, 'worktrees', name));
  for (const gitDir of [common, ...linked]) {
    for (const file of ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START']) {
      const name = (await readTextIfExists(join(gitDir, file)))?.trim();
      if (name === ref || name === branch) return true;
    }
  }
  return false;
}

export async function publish(
  store: Store,
  commit: string,
  branch: string,
  expected: string | null,
): ReturnType<Workspace['publish']> {
  const git = store.source;
  const obstacle = async (): Promise<Awaited<ReturnType<typeof publish>> | undefined> => {
    const tip = await tipOf(git, branch);
    if (tip === commit) return 'published';
    if (tip !== expected) return 'moved';
    return (await isInUse(git, branch)) ? 'checked-out' : undefined;
  };
  const early = await obstacle();
  if (early) return early;
  await store.send(commit);
  // Sending may have taken a while.
  const late = await obstacle();
  if (late) return late;

  const args = ['update-ref', '--no-deref', '-m', 'storyrun', `refs/heads/${branch}`, commit, expected ?? ''];
  const { ok, stderr } = await git.attempt(args, { env: await store.identity() });
  const outcome = ok ? 'published' : await obstacle();
  if (outcome) return outcome;
  throw new UserError(`The branch ${branch} could not be written in ${git.cwd}: ${stderr}`, {
    next: 'Clear what is in its way and resume the run. Its work is kept.',
  });
}
