// Keeps a followed story's branch in step with the remote's copy, and says when it has to move onto its base.
import { LRUCache } from 'lru-cache';
import type { PullRequest } from '../forge/forge.js';
import { trunkOf } from '../forge/pull-base.js';
import { isInUse, tipOf } from '../platform/git/repository/branches.js';
import { combine, holds, mergeTrees } from '../platform/git/repository/combine.js';
import { isCarriedBy, keepOldTip } from '../platform/git/repository/old-tips.js';
import { listPaths } from '../platform/text.js';
import { standingsBeside } from '../run/branch/standings.js';
import type { RunState } from '../run/state/state.js';
import { saveProgress, type Progress } from './progress.js';
import { reconcile } from './rules.js';
import type { Followed, View } from './view.js';

const conflicts = new LRUCache<string, boolean>({ max: 5000 });

/** git is asked, since GitHub works this out only on request, and Gitea says no for every draft. */
export async function isInConflict({ git, remote, bases }: View, pull: PullRequest, tip: string): Promise<boolean> {
  const base = bases.get(pull.base);
  if (!base) return false;
  const key = `${base} ${tip}`;
  if (!conflicts.has(key)) {
    await remote.fetchCommit(base, pull.base, 'fetch');
    // A branch that shares no history with its base cannot be moved onto it either.
    conflicts.set(key, Array.isArray(await mergeTrees(git, base, tip).catch(() => undefined)));
  }
  return conflicts.get(key) === true;
}

/** Returns the remote-tracking branch that the story has to be refreshed onto, if it has to be. */
export async function baseToMoveOnto(
  view: View,
  state: RunState,
  pull: PullRequest,
  tip: string,
): Promise<string | undefined> {
  const { git, remote, bases, config } = view;
  const base = bases.get(pull.base);
  if (!base) return undefined;
  let isDue = await isInConflict(view, pull, tip);
  // Somebody has merged the base into the branch, or rebased it. The gates would count the base's commits as its own.
  const shared = tip !== state.delivered && (await git.ask(['merge-base', tip, base]));
  isDue ||= Boolean(shared) && !(await holds(git, state.delivered ?? state.base, shared || ''));
  // A story that it is built on was refreshed or squashed, so the pull request shows that one's old commits.
  for (const { id, branch, commit, merged } of state.dependencies ?? []) {
    if (isDue || merged || (await holds(git, base, commit))) continue;
    isDue = branch === pull.base || (await standingsBeside(state, config, base).of(id)).kind === 'merged';
  }
  if (!isDue) return undefined;
  // The person's own copy of the base may be behind, and is checked out.
  const trunk = pull.base.startsWith(config.branch_prefix) ? await trunkOf(state, remote.name, bases) : pull.base;
  return remote.track(trunk);
}

export type Sync =
  /** `head` is the remote's tip, which `tip` holds or replaces. */
  | { tip: string; head: string }
  /** `isPublic` says that people on the pull request have to know, since a push of theirs is the cause. */
  | { problem: string; head?: string; isPublic?: boolean };

/** Brings the remote's commits onto the local branch. It never pushes, and keeps every tip that it replaces. */
export async function syncBranch({ git, remote, heads }: View, followed: Followed, progress: Progress): Promise<Sync> {
  const { state, following } = followed;
  const { id, branch, where } = state;
  const local = await tipOf(git, branch);
  const head = heads.get(branch) === local ? local : (await remote.branches()).get(branch);
  if (!head) return { problem: `${branch} is gone from ${remote.name}. \`storyrun pr ${id}\` pushes it again.` };
  const agreed = (progress.agreed && progress.agreed.at > following.pushed.at ? progress.agreed : following.pushed)
    .commit;
  const agreeOn = async (commit: string): Promise<void> => {
    if (commit !== agreed)
      await saveProgress(where.dir, Object.assign(progress, { agreed: { commit, at: Date.now() } }));
  };
  if (local === head) return agreeOn(head).then(() => ({ tip: head, head }));
  if (!local)
    return { problem: `${branch} is gone here. \`git branch ${branch} ${remote.name}/${branch}\` brings it back.` };

  await remote.fetchCommit(head, branch);
  const way = reconcile({
    ...{ local, remote: head, agreed, isLocalOurs: [state.delivered, progress.merge].includes(local) },
    remoteHoldsLocal: await holds(git, head, local),
    remoteHoldsAgreed: await holds(git, head, agreed),
    localCarriesRemote: await isCarriedBy(git, id, local, head),
  });
  const byHand = `Bring the two together on ${branch} with git, and run \`storyrun pr ${id}\`.`;
  if (way === 'keep-local') return { tip: local, head };
  if (way === 'unpushed')
    return { problem: `${branch} has commits of yours that are not pushed. It goes on after \`storyrun pr ${id}\`.` };
  if (way === 'rewritten') return { problem: `The branch was rewritten meanwhile. ${byHand}`, head, isPublic: true };
  if (await isInUse(git, branch)) return { problem: `${branch} is checked out. Switch away, and it goes on.` };

  let tip = head;
  if (way === 'merge') {
    // After a refresh the local branch has the change of `agreed` without its commits.
    const merged = await combine(git, local, [{ id: `${remote.name}/${branch}`, commit: head }], [agreed]);
    if (merged.kind === 'conflict') {
      const problem = `Commits that were pushed meanwhile conflict with it in ${listPaths(merged.paths)}. ${byHand}`;
      return { problem, head, isPublic: true };
    }
    await saveProgress(where.dir, Object.assign(progress, { merge: (tip = merged.commit) }));
  } else if (!(await holds(git, head, local))) await keepOldTip(git, id, local);
  await git.run(['update-ref', '--no-deref', '-m', 'storyrun', `refs/heads/${branch}`, tip, local]);
  await agreeOn(head);
  return { tip, head };
}
