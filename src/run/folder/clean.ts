// Removes the trees of a run that has ended, for `storyrun clean` and for the worker.
import { entryAt } from '../../platform/files/files.js';
import { besideTopOf, cloneTopOf, worktreeTopOf } from '../../platform/git/workspace/layout.js';
import { listPaths } from '../../platform/text.js';
import type { RunState } from '../state/state.js';
import { hasEnded, statusOf } from '../state/status.js';
import { firstTurnBeganAt } from './left-out.js';
import { readState } from './store.js';
import { unsavedWork, workspaceOf } from './work.js';

export const hasTrees = (runDir: string): boolean =>
  [worktreeTopOf(runDir), besideTopOf(runDir), cloneTopOf(runDir)].some((top) => entryAt(top));

/** Returns why the run's trees are kept, if they are. */
export async function cleanRun(state: RunState, { dryRun = false } = {}): Promise<string | undefined> {
  if (!hasEnded(state)) return `It is ${statusOf(state)}.`;
  const workspace = await workspaceOf(state);
  // A build in place has no worktree of its own, only a clone.
  const { paths, refs } = state.build?.inPlace ? { paths: [], refs: [] } : await unsavedWork(state, workspace);
  if (paths.length > 0) return `Its worktree has changes that are saved nowhere else: ${listPaths(paths)}.`;
  if (refs.length > 0) return `Its worktree has commits that are saved nowhere else, on ${listPaths(refs)}.`;
  if (!hasEnded((await readState(state.where.dir)) ?? state)) return 'It is being started again.';
  if (!dryRun) await workspace.removeTrees(firstTurnBeganAt(state));
  return undefined;
}
