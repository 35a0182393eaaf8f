import { tearDown } from '../../gates/trees/worktree.js';
import { pathsOf } from '../../platform/git/change.js';
import { branchTip } from '../../platform/git/repository/repository.js';
import type { Workspace } from '../../platform/git/types.js';
import { prefixOf, toProjectPath } from '../../platform/git/workspace/layout.js';
import { choreMessage } from '../../project/commits/message.js';
import { rulesOf, scopeOf } from '../../project/stories/scope.js';
import { withEditsBeside } from '../folder/workspace.js';
import { sideBranchOf, sprintOf } from '../state/build.js';
import type { Outcome } from '../state/events.js';
import type { StepContext } from './context.js';
import { ensureWorktree } from './worktree.js';

/** Puts the work so far on the branch, for the person whom the run stops for. Delivery later replaces that commit. */
export async function save(context: StepContext): Promise<Outcome> {
  const { state, workspace, step } = context;
  const { published, hold } = state;
  // A build's branch holds only sprints that have passed.
  const sprint = sprintOf(state.build);
  const branch = sprint ? sideBranchOf(state.branch, sprint) : state.branch;
  if (!state.tree || state.kind === 'task') return { type: 'saved', tree: state.tree, published };
  await ensureWorktree(context);
  const tree = await step.once('tree', () => workspace.snapshot('saved'));
  // A refresh leaves the delivered commit on the branch until it has a proven one to replace it.
  const isBranchInTheWay = state.refresh || hold?.code === 'branch_checked_out' || hold?.code === 'branch_moved';
  const commit =
    isBranchInTheWay || (state.build && !sprint)
      ? null
      : await step.once('commit', async () => commitUnfinished(context, await withEditsBeside(workspace, state, tree)));
  const result =
    commit && (await (sprint ? publishAside(context, commit, branch) : workspace.publish(commit, branch, published)));
  if (hold?.status === 'cancelled') await tearDown(context);

  if (!result || result === 'published') return { type: 'saved', tree, published: (!sprint && commit) || published };
  const why = result === 'moved' ? 'has commits that the run has not seen' : 'is checked out';
  return {
    type: 'saved',
    tree,
    published,
    problem: `The latest work is only in the worktree, since ${branch} ${why}.`,
  };
}

/** The changed paths that even unfinished work must not bring to a branch, such as a secret or a link to elsewhere. */
export async function unfitForBranch(
  { state, workspace, mask, project }: StepContext,
  work: string,
): Promise<string[]> {
  const unfit = await workspace.undelivered.unfit(state.parent, work);
  const leaks = await workspace.leaks(mask, state.parent, work);
  return [...unfit.map(({ path }) => toProjectPath(prefixOf(project), path)), ...pathsOf(leaks)];
}

async function commitUnfinished(context: StepContext, work: string): Promise<string | null> {
  const { state, plan, workspace } = context;
  // A person may build on this commit, which then is delivered, so it must change no forbidden path.
  const rules = rulesOf(scopeOf(plan, state.widenings));
  const closed = pathsOf(await workspace.changes(state.parent, work)).filter((path) => rules.restrictionOf(path));
  const tree = await workspace.withPathsFrom(work, state.parent, [...closed, ...(await unfitForBranch(context, work))]);
  if (tree === (await workspace.treeOf(state.published ?? state.parent))) return null;
  const subject = choreMessage(plan, `[unfinished] ${plan.story.story.title}`);
  return workspace.commitTree(tree, state.parent, `${subject}\n\nStoryrun-Status: unfinished`);
}

/** Moves a side branch, unless a person has committed there: its commits are then not the run's own. */
export async function publishAside(
  { state, workspace }: StepContext,
  commit: string,
  branch: string,
): ReturnType<Workspace['publish']> {
  const tip = await branchTip(state.where.top, branch);
  const isOwn = tip && (await workspace.treeOf(tip).catch(() => null));
  return workspace.publish(commit, branch, isOwn ? tip : null);
}
