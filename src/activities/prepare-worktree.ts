import { isUtf8 } from 'node:buffer';
import { applyPatch, structuredPatch } from 'diff';
import { syncBriefs } from '../backlog/deliver.js';
import { pathsOf } from '../platform/git/change.js';
import { dropEmptyObjects } from '../platform/git/store/damaged.js';
import { storeDirOf } from '../platform/git/workspace/layout.js';
import { branchTip, resolveBase } from '../platform/git/repository/repository.js';
import type { Workspace } from '../platform/git/types.js';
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
  return { ...founded, base, tree, stageStart, edited: [...new Set(edited)], tip, moved };
}

/** A red baseline is fixed on the base, so a run that has done nothing yet follows the base's branch. */
async function currentBase({ state }: StepContext): Promise<string> {
  if (state.dependencies?.length) return state.base;
  if (!state.tree || state.build?.inPlace || state.turns.length > 0 || state.parent !== state.base) return state.base;
  return (await resolveBase(state.where.top, state.baseRef)).commit;
}

/** Adds a person's commits to the work. Where both changed the same lines, the person's file stands. */
async function withCommits(workspace: Workspace, tree: string, since: string, tip: string): Promise<string> {
  const theirs = pathsOf(await workspace.changes(since, tip));
  const ours = new Set(pathsOf(await workspace.changes(since, tree)));
  const merged: Record<string, string> = {};
  for (const path of theirs.filter((candidate) => ours.has(candidate))) {
    const versions = await Promise.all([since, tip, tree].map((version) => workspace.readFile(version, path)));
    if (!versions.every((content) => content && isUtf8(content))) continue;
    const [old = '', person = '', run = ''] = versions.map(String);
    const text = person === run ? person : applyPatch(run, structuredPatch(path, path, old, person));
    if (text !== false) merged[path] = text;
  }
  return workspace.withFiles(await workspace.withPathsFrom(tree, tip, theirs), merged);
}
