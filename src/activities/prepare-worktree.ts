import { syncBriefs } from '../backlog/deliver.js';
import { exists } from '../platform/files/files.js';
import { pathsOf } from '../platform/git/change.js';
import { branchTip, resolveBase } from '../platform/git/repository/repository.js';
import { dropEmptyObjects } from '../platform/git/store/damaged.js';
import type { Workspace } from '../platform/git/types.js';
import { storeDirOf } from '../platform/git/workspace/layout.js';
import { mergeEdits } from '../platform/git/workspace/merge-edits.js';
import { checkSandbox } from '../platform/sandbox/check.js';
import { stackedBaseOf, type StackedBase } from '../run/branch/stacked-base.js';
import type { Outcome, Prepared } from '../run/state/events.js';
import type { StepContext } from '../run/steps/context.js';
import { ensureWorktree, setUp } from '../run/steps/worktree.js';
import { isUnbuilt } from '../run/transitions/slots.js';

type Found = Omit<Prepared, 'type' | 'setup'>;

/**
 * Makes the worktree ready, and takes in what a person has changed there, on the branch or, before any turn, on the
 * base.
 */
export async function prepare(context: StepContext): Promise<Outcome> {
  const { state, step } = context;
  // This comes first, so that the inspector is not told to leave out a finding whose issue has been closed.
  await syncBriefs(context);
  const isStacked = Boolean(context.plan.story.depends_on?.length || state.dependencies?.length);
  const founded = isStacked && isUnbuilt(state) ? await stackedBaseOf(context) : undefined;
  if (founded && 'code' in founded) return founded;
  // The command that started the run checked the sandbox too, but perhaps hours ago or on another machine.
  await checkSandbox(context.config, context.env, context.project.top);
  dropEmptyObjects(storeDirOf(context.runDir));
  await ensureWorktree(context);
  await repairSnapshotBeside(context);
  // A task run reads one commit, whatever happens to the branches.
  if (state.kind === 'task') return { type: 'prepared', ...(await pinned(context)), setup: null };
  const found = await step.once('found', () => lookAround(context, founded));
  await step.once('laid-out', async () => {
    await context.workspace.restore(found.tree);
    if (found.base !== state.base) await context.workspace.resetHead(found.base);
    return true;
  });

  const setup = await setUp(context, found.tree);
  if (setup.ok) return { type: 'prepared', ...found, setup: null };
  // Once an agent has worked, it may be what broke the setup, and the gates will say so.
  if (state.turns.length > 0) await step.note(setup.summary);
  return { type: 'prepared', ...found, setup: state.turns.length > 0 ? null : { ...setup, status: 'broken' } };
}

/** A snapshot writes again whichever of its objects a power cut has emptied. */
async function repairSnapshotBeside({ state, workspace }: StepContext): Promise<void> {
  const second = workspace.beside();
  if (state.beside && (await exists(second.worktreeDir))) await second.snapshot('prepared-beside');
}

async function pinned({ state: { base }, workspace }: StepContext): Promise<Found> {
  const tree = await workspace.treeOf(base);
  await workspace.snapshot('prepared');
  await workspace.restore(tree);
  return { base, tree, stageStart: null, edited: [], tip: null, moved: false };
}

async function lookAround(context: StepContext, founded?: StackedBase): Promise<Found> {
  const { state, workspace } = context;
  let tree = await workspace.snapshot('prepared');
  const edited = state.tree ? pathsOf(await workspace.changes(state.tree, tree)) : [];

  const base = founded?.base ?? (await currentBase(context));
  if (base !== state.base) {
    await workspace.fetch(base);
    tree = await workspace.withPathsFrom(base, tree, pathsOf(await workspace.changes(state.base, tree)));
  }

  // During a refresh the branch is on another base than the work, and the `move` step brings its commits over.
  const tip = state.refresh ? state.published : await branchTip(state.where.top, state.branch);
  const moved = tip !== null && tip !== state.published;
  if (moved) {
    await workspace.fetch(tip);
    const since = state.published ?? state.parent;
    edited.push(...pathsOf(await workspace.changes(since, tip)));
    // For a build in place, the person's commits are in the files already, perhaps under later edits.
    if (!state.build?.inPlace) tree = await withCommits(workspace, tree, since, tip);
  }

  const stageStart =
    state.stageStart && base === state.base ? await workspace.withPathsFrom(state.stageStart, tree, edited) : null;
  const beside = await besideWithEdits(context, tree, edited);
  return { ...founded, base, tree, stageStart, beside, edited: [...new Set(edited)], tip, moved };
}

/** A red baseline is fixed on the base, so a run that has done nothing yet follows the base's branch. */
async function currentBase({ state }: StepContext): Promise<string> {
  if (state.dependencies?.length) return state.base;
  if (!state.tree || state.build?.inPlace || state.turns.length > 0 || state.parent !== state.base) return state.base;
  return (await resolveBase(state.where.top, state.baseRef)).commit;
}

/** Adds a person's commits to the work. Where both changed the same lines, the person's file stands. */
async function withCommits(workspace: Workspace, tree: string, since: string, tip: string): Promise<string> {
  const merged = await mergeEdits(workspace, { since, ours: tree, theirs: tip });
  return workspace.withPathsFrom(merged.tree, tip, merged.conflicts);
}

/** The stage that works beside another sees a person's edits too. Those to files that it has changed wait for the join. */
async function besideWithEdits(
  { state, workspace }: StepContext,
  source: string,
  edited: string[],
): Promise<Found['beside']> {
  if (!state.beside || edited.length === 0) return undefined;
  const { start, tree } = state.beside;
  const own = new Set(pathsOf(await workspace.changes(start, tree)));
  const paths = edited.filter((path) => !own.has(path));
  return {
    start: await workspace.withPathsFrom(start, source, paths),
    tree: await workspace.withPathsFrom(tree, source, paths),
  };
}
