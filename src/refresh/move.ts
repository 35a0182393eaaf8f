import { posix } from 'node:path';
import { UserError } from '../platform/errors.js';
import { pathsOf } from '../platform/git/change.js';
import { prefixOf, storeDirOf, toProjectPath } from '../platform/git/workspace/layout.js';
import { oldTipRef } from '../platform/git/repository/old-tips.js';
import { branchTip } from '../platform/git/repository/repository.js';
import { Store } from '../platform/git/store/store.js';
import {
  commitsOf,
  merge,
  replay,
  type Commit,
  type Conflict,
  type Merge,
  type Sides,
} from '../platform/git/store/transplant.js';
import { oneLine } from '../platform/text.js';
import { NPM_IGNORE } from '../project/npm-ignore.js';
import { placeOnBranch } from '../project/stories/copies.js';
import { targetOf } from '../run/branch/target.js';
import type { Moved, Outcome } from '../run/state/events.js';
import type { Move } from '../run/state/records.js';
import { EMPTIED, hasNewWork } from '../run/state/refresh.js';
import type { Refresh } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { awaitsResolver } from './flow.js';

const WHY_BACK = {
  aborted: 'The refresh was given up.',
  emptied: EMPTIED,
};

/** Applies the story's change to its new base in the worktree. The branch is only read. */
export async function move(context: StepContext, { back }: StepOf<'move'>): Promise<Outcome> {
  const { state, step, workspace } = context;
  const refresh = state.refresh as Refresh;
  await ensureWorktree(context);
  const outcome = back ? movedBack(WHY_BACK[back]) : await step.once('move', () => decideMove(context, refresh));
  if (outcome.type === 'moved') {
    await workspace.restore(outcome.move.tree);
    await workspace.resetHead(outcome.move.to);
  } else if (outcome.type === 'moved-back') {
    await workspace.restore(refresh.before.parent);
    await workspace.resetHead(refresh.before.parent);
  }
  return outcome;
}

const movedBack = (why: string): Outcome => ({ type: 'moved-back', why });
const storeOf = ({ state: { where }, env }: StepContext): Store => new Store(storeDirOf(where.dir), where.top, env);

async function decideMove(context: StepContext, refresh: Refresh): Promise<Outcome> {
  const { state, plan, workspace } = context;
  const tip = await branchTip(state.where.top, state.branch);
  if (!tip)
    throw new UserError(`The branch ${state.branch} is gone.`, {
      next: `\`git branch ${state.branch} ${state.published}\` brings it back.`,
    });
  await workspace.fetch(tip);
  // Once agents have worked on the moved change it stays on that base. A later refresh can move it again.
  if (refresh.move && hasNewWork(state))
    return tip === refresh.move.tip ? { type: 'not-moved' } : addLaterCommits(context, refresh.move, tip);

  const target = await targetOf(state, plan);
  if (target.kind === 'blocked') return { type: 'not-moved', problem: target.problem };
  if (target.kind === 'merged') return movedBack(`${state.id} has been merged.`);
  if (refresh.move?.tip === tip && refresh.move.to === target.commit) return { type: 'not-moved' };
  await workspace.fetch(target.commit);
  const moved = await moveOntoBase(context, refresh.before, tip, target.commit);
  if (moved.move.carried.length + moved.unresolved.length === 0)
    return movedBack('The base already holds all that the story changes.');
  return { ...moved, dependencies: target.dependencies.length > 0 ? target.dependencies : undefined };
}

async function mergeInProject(context: StepContext, sides: Sides): Promise<Merge> {
  const { tree, conflicts } = await merge(storeOf(context), sides);
  const inProject = (one: Conflict): Conflict => ({ ...one, path: toProjectPath(prefixOf(context.project), one.path) });
  return { tree, conflicts: conflicts.map(inProject) };
}

/**
 * Removes what the last delivery added, since the next one adds it again: the report, and the files that came with it
 * unless a person has edited them.
 */
function withoutReport(
  { state, plan, config, workspace }: StepContext,
  base: string,
): (commit: string) => Promise<string> {
  const stories = [placeOnBranch(plan), NPM_IGNORE.path];
  return async (commit) => {
    const { parent, candidate } = (state.refresh as Refresh).before;
    const edited = pathsOf(await workspace.changes(parent, commit));
    const added = pathsOf(await workspace.changes(candidate?.commit ?? parent, parent)).filter(
      (path) => stories.includes(path) && !edited.includes(path),
    );
    const paths = [posix.join(config.history_dir, state.id), ...added];
    return workspace.commitTree(await workspace.withPathsFrom(commit, base, paths), commit, 'Without the report');
  };
}

async function moveOntoBase(
  context: StepContext,
  before: Refresh['before'],
  tip: string,
  base: string,
): Promise<Moved> {
  const { state, workspace } = context;
  const store = storeOf(context);
  const tidy = withoutReport(context, before.base);
  // The old base counts as part of the new one, which may hold it only as a squash.
  const from = (await store.git.run(['merge-base', '--all', tip, base, before.base])).split('\n');
  const { tree, conflicts } = await mergeInProject(context, { from, base, story: await tidy(tip) });

  const own: Commit[] = [];
  const later = new Set((await commitsOf(store, tip, [before.parent, base])).map(({ id }) => id));
  const edited: string[] = [];
  for (const commit of await commitsOf(store, tip, [base, before.base])) {
    const [parent = '', merged] = commit.parents;
    const paths = merged ? [] : pathsOf(await workspace.changes(await tidy(parent), await tidy(commit.id)));
    if (paths.length > 0) own.push(commit);
    if (later.has(commit.id)) edited.push(...paths);
  }
  // A single commit is made again as the candidate, with the hooks. Several commits are kept apart if each still
  // applies.
  const replayed = own.length > 1 && conflicts.length === 0 ? await replay(store, own, base, tidy) : undefined;
  const isReplayed = replayed !== undefined && (await workspace.treeOf(replayed)) === tree;
  const carried = pathsOf(await workspace.changes(base, tree));
  const tested = before.candidate && (await store.git.ask(['rev-parse', `${before.candidate.commit}^{tree}`]));
  return {
    type: 'moved',
    move: {
      ...{ from: before.base, to: base, tip, ref: oldTipRef(state.id, tip), conflicts, tree, carried },
      folded: isReplayed ? '' : foldedText(own.slice(1)),
    },
    parent: isReplayed ? replayed : base,
    unresolved: pathsOf(conflicts),
    edited: [...new Set(edited)],
    testedTree: tested ?? null,
  };
}

function foldedText(commits: Commit[]): string {
  if (commits.length === 0) return '';
  const subjects = commits.map(({ id, message }) => `- ${id.slice(0, 12)} ${oneLine(message.split('\n')[0] ?? '')}`);
  const authors = new Set(commits.map(({ author }) => `Co-authored-by: ${author.name} <${author.email}>`));
  return `\n\nIncludes:\n${subjects.join('\n')}\n\n${[...authors].join('\n')}`;
}

/** A person has committed on the branch since the move. */
async function addLaterCommits(context: StepContext, last: Move, tip: string): Promise<Moved> {
  const { state, workspace } = context;
  const work = await workspace.commitTree(state.tree ?? state.parent, state.parent, 'The refresh so far');
  const labels: Sides['labels'] = ['refresh', 'person'];
  const { tree, conflicts } = await mergeInProject(context, { from: [last.tip], base: work, story: tip, labels });
  const edited = pathsOf(await workspace.changes(work, tree));
  const known = last.conflicts.filter(({ path }) => !pathsOf(conflicts).includes(path));
  return {
    type: 'moved',
    move: {
      ...last,
      ...{ tip, ref: oldTipRef(state.id, tip), tree, conflicts: [...known, ...conflicts] },
      carried: [...new Set([...last.carried, ...edited])],
      folded: last.folded + foldedText(await commitsOf(storeOf(context), tip, [last.tip, state.base])),
    },
    parent: state.parent,
    dependencies: state.dependencies,
    unresolved: pathsOf(awaitsResolver(state, context.plan) ? [...known, ...conflicts] : conflicts),
    edited,
    testedTree: null,
  };
}
