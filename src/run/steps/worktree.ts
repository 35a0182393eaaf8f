import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setUpWorktree } from '../../gates/index.js';
import type { SetupResult } from '../../gates/worktree.js';
import { exists, writeJson, writeText } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import { outermostNew } from '../../platform/git/change.js';
import { remove } from '../../platform/git/folders.js';
import { Interrupted } from '../../platform/jobs/step.js';
import { addLeftovers, openRunWorkspace } from '../folder/workspace.js';
import type { StepContext } from './context.js';

export const freshMark = ({ runDir }: Pick<StepContext, 'runDir'>): string => join(runDir, 'worktree-is-fresh');

const hasGitDir = ({ workspace }: StepContext): Promise<boolean> => exists(join(workspace.worktreeTop, '.git'));

/** Makes the worktree, or makes it again from the last snapshot. Says whether it had to. */
export async function ensureWorktree(desk: StepContext): Promise<boolean> {
  const { workspace, state, step } = desk;
  const isGone = !(await exists(workspace.worktreeDir));
  if (isGone) await writeText(freshMark(desk), '');
  if (isGone && state.tree) await step.note('The worktree was deleted; rebuilding it from the last snapshot');
  return (await workspace.ensure(state.base, state.tree ?? undefined)) || isGone;
}

/** Tells the worktree's folder from a later one of the same name. */
export const worktreeIdentity = async ({ workspace }: StepContext): Promise<string> =>
  String((await stat(workspace.worktreeTop, { bigint: true })).ino);

/** An agent that writes by full path makes the folder anew, which must not pass for its deleting every other file. */
export async function wasDeleted(desk: StepContext, identity: string): Promise<boolean> {
  if (!(await exists(desk.workspace.worktreeDir))) return true;
  return !(await hasGitDir(desk)) && (await worktreeIdentity(desk)) !== identity;
}

/** Removes what an agent wrote where the worktree had been, so that it can be rebuilt. */
export async function clearRemains(desk: StepContext): Promise<void> {
  if (!(await hasGitDir(desk))) await remove(desk.workspace.worktreeTop);
}

/** Runs the setup if it is due. What it adds stays out of snapshots, and what it does to the project's files is undone. */
export async function setUp(desk: StepContext, tree: string): Promise<SetupResult> {
  // The person's checkout is theirs to set up, and is where copied files come from.
  if (desk.state.build?.inPlace) return { ok: true };
  if (desk.state.kind === 'errand') return { ok: true };
  const fresh = await exists(freshMark(desk));
  const pending = join(desk.runDir, 'before-setup.json');
  let before = (await readStored<{ tree: string }>(pending))?.tree;
  if (!before && desk.config.setup_command) {
    before = await desk.workspace.snapshot('before-setup');
    await writeJson(pending, { format: 1, tree: before });
  }
  const tidy = async (): Promise<void> => {
    if (before) await undoSetupEdits(desk, before);
    await rm(pending, { force: true });
  };
  try {
    const result = await setUpWorktree(desk, tree, { fresh });
    await tidy();
    if (result.ok) await rm(freshMark(desk), { force: true });
    return result;
  } catch (error) {
    // A person may now edit the worktree, and that must not be taken for the setup's doing.
    if (error instanceof Interrupted) await tidy();
    throw error;
  }
}

async function undoSetupEdits(desk: StepContext, before: string): Promise<void> {
  const after = await desk.workspace.snapshot('after-setup');
  if (after === before) return;
  const changes = await desk.workspace.changes(before, after);
  await addLeftovers(desk.runDir, outermostNew(changes, await desk.workspace.listFiles(before)));
  desk.workspace = await openRunWorkspace(desk.state, desk.config, desk.env);
  await desk.workspace.restore(before);
}
