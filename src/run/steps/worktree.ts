import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setUpWorktree, type SetupResult } from '../../gates/trees/worktree.js';
import { exists, writeJson, writeText } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { readStored } from '../../platform/files/stored.js';
import { outermostNew } from '../../platform/git/change.js';
import { Interrupted } from '../../platform/jobs/step.js';
import { addLeftovers, openRunWorkspace } from '../folder/workspace.js';
import type { StepContext } from './context.js';

export const freshMark = ({ runDir }: Pick<StepContext, 'runDir'>, isBeside = false): string =>
  join(runDir, `${isBeside ? 'beside' : 'worktree'}-is-fresh`);

const hasGitDir = ({ workspace }: StepContext): Promise<boolean> => exists(join(workspace.worktreeTop, '.git'));

/** Makes the worktree, or makes it again from the last snapshot. Says whether it had to. */
export async function ensureWorktree(context: StepContext): Promise<boolean> {
  const { workspace, state, step } = context;
  const isGone = !(await exists(workspace.worktreeDir));
  if (isGone) await writeText(freshMark(context, workspace.isBeside), '');
  if (isGone && state.tree && !workspace.isBeside)
    await step.note('The worktree was deleted; rebuilding it from the last snapshot');
  return (await workspace.ensure(state.base, state.tree ?? undefined)) || isGone;
}

/** This tells the worktree's folder from a later one of the same name. */
export const worktreeIdentity = async ({ workspace }: StepContext): Promise<string> =>
  String((await stat(workspace.worktreeTop, { bigint: true })).ino);

/**
 * An agent that writes by full path makes a deleted folder anew. That must not look as if it had deleted every other
 * file.
 */
export async function wasDeleted(context: StepContext, identity: string): Promise<boolean> {
  if (!(await exists(context.workspace.worktreeDir))) return true;
  return !(await hasGitDir(context)) && (await worktreeIdentity(context)) !== identity;
}

/** Removes what an agent wrote where the worktree had been, so that it can be rebuilt. */
export async function clearRemains(context: StepContext): Promise<void> {
  if (!(await hasGitDir(context))) await remove(context.workspace.worktreeTop);
}

/** Runs the setup if it is due. What it adds stays out of snapshots, and what it does to the project's files is undone. */
export async function setUp(context: StepContext, tree: string): Promise<SetupResult> {
  // The person's checkout is theirs to set up, and is where copied files come from.
  if (context.state.build?.inPlace) return { ok: true };
  if (context.state.kind === 'task') return { ok: true };
  const { isBeside } = context.workspace;
  const fresh = await exists(freshMark(context, isBeside));
  const pending = join(context.runDir, `${isBeside ? 'beside-' : ''}before-setup.json`);
  let before = (await readStored<{ tree: string }>(pending))?.tree;
  if (!before && context.config.setup_command) {
    before = await context.workspace.snapshot('before-setup');
    await writeJson(pending, { format: 1, tree: before });
  }
  const tidy = async (): Promise<void> => {
    if (before) await undoSetupEdits(context, before);
    await rm(pending, { force: true });
  };
  try {
    const result = await setUpWorktree(context, tree, { fresh });
    await tidy();
    if (result.ok) await rm(freshMark(context, isBeside), { force: true });
    return result;
  } catch (error) {
    // A person may now edit the worktree, and that must not be taken for the setup's doing.
    if (error instanceof Interrupted) await tidy();
    throw error;
  }
}

async function undoSetupEdits(context: StepContext, before: string): Promise<void> {
  const after = await context.workspace.snapshot('after-setup');
  if (after === before) return;
  const changes = await context.workspace.changes(before, after);
  await addLeftovers(context.runDir, outermostNew(changes, await context.workspace.listFiles(before)));
  const reopened = await openRunWorkspace(context.state, context.config, context.env);
  context.workspace = context.workspace.isBeside ? reopened.beside() : reopened;
  await context.workspace.restore(before);
}
