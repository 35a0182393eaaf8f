// The checks of a request that have to ask git. A command makes them in the person's repository, and a pool's worker in its clone.
import { UserError } from '../../platform/errors.js';
import { holds } from '../../platform/git/repository/combine.js';
import { Git } from '../../platform/git/command.js';
import { branchTip, isCheckedOut } from '../../platform/git/repository/repository.js';
import { planChanges } from '../../project/plan/changes.js';
import type { Plan } from '../../project/plan/plan.js';
import { EMPTIED } from '../state/refresh.js';
import type { RunState } from '../state/state.js';
import { describeReverted } from './stale.js';
import { standingOfRun } from './standings.js';
import { targetOf } from './target.js';

/** After a rebase or a merge by hand, the gates would count what the base has gained as the story's own change. */
export async function refuseNewerBase(state: RunState): Promise<void> {
  const { id, kind, branch, baseRef, published, completed, refresh, where } = state;
  const tip = kind === 'story' && !refresh && published && (await branchTip(where.top, branch));
  if (!tip || tip === published) return;
  const git = Git.at(where.top);
  const shared = await git.ask(['merge-base', tip, baseRef]);
  if (!shared || shared === tip || (await holds(git, published, shared))) return;
  const back = `\`git branch --force ${branch} ${published.slice(0, 12)}\``;
  throw new UserError(`${branch} has taken in commits of ${baseRef} that ${id} did not start from.`, {
    next: completed
      ? `\`storyrun refresh ${id}\` moves the story onto them. Then try again.`
      : `Switch to another branch, which can keep any commits of yours, and put this one back with ${back}. Once the story has completed, \`storyrun refresh ${id}\` moves it.`,
  });
}

export async function refuseReopening(state: RunState): Promise<void> {
  const standing = await standingOfRun(state);
  if (standing === 'reverted') throw new UserError(describeReverted(state.id));
  // The new work would be proven on an old base, and would conflict with the story's own squashed commit.
  if (standing === 'merged') {
    throw new UserError(`${state.id} is merged into ${state.baseRef}, so it cannot be reopened.`, {
      next: 'Give further work a story with a new id, or use `storyrun run -m TEXT` for a small change.',
    });
  }
  await refuseNewerBase(state);
}

export const describeMerged = ({ id }: RunState): string => `${id} is merged, so it needs no refresh.`;

/** Says why a completed story needs no refresh onto `baseRef`, if it needs none. Throws if it cannot have one. */
export async function whyNoRefresh(
  delivered: RunState,
  baseRef: string,
  plan: Plan,
  old?: Plan,
): Promise<string | undefined> {
  const state = { ...delivered, baseRef };
  const { id, branch, where } = state;
  const target = await targetOf(state, plan);
  if (target.kind === 'merged') return describeMerged(state);
  if (target.kind === 'blocked') throw new UserError(target.problem);
  const tip = await branchTip(where.top, branch);
  if (!tip)
    throw new UserError(`The branch ${branch} is gone, and ${baseRef} does not hold its work.`, {
      next: `Pull if it was merged. Otherwise \`git branch ${branch} ${state.delivered?.slice(0, 12)}\` brings it back.`,
    });
  if (target.commit === state.base && tip === state.delivered && baseRef === delivered.baseRef)
    return `${id} is up to date with ${baseRef}.${await whyItMayNotHaveMoved(state)}`;
  if (state.emptied?.tip === tip && state.emptied.to === target.commit)
    return `${id} has been tried on ${baseRef} as it now is. ${EMPTIED}`;
  if (await isCheckedOut(where.top, branch))
    throw new UserError(`${branch} is checked out, so it cannot be moved.`, {
      next: 'Switch to another branch, and try again.',
    });
  if (old && planChanges(old, plan).rework)
    throw new UserError(`The story ${id} now asks for other work than what was delivered.`, {
      next: `\`storyrun reopen ${id} --note TEXT\` has that done. To refresh it as it is, undo the edit.`,
    });
  return undefined;
}

async function whyItMayNotHaveMoved({ where, baseRef, base }: RunState): Promise<string> {
  if (base.startsWith(baseRef)) return ' That is a commit: `--base BRANCH` moves it onto a branch.';
  const git = Git.at(where.top);
  const upstream = await git.commitAt(`${baseRef}@{upstream}`);
  return upstream && !(await holds(git, baseRef, upstream)) ? ` ${baseRef} is behind its remote: pull it first.` : '';
}
