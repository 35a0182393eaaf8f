// Removes the trees of merged stories, and closes their briefs. A merge happens in the person's repository and tells nobody, so the worker looks.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeFixedBriefs } from '../backlog/fixed.js';
import { log } from '../engine/logs.js';
import { messageOf } from '../platform/errors.js';
import { branchStatusesOf } from '../run/branch/branch-status.js';
import { cleanRun, hasTrees } from '../run/folder/clean.js';
import { stateIn } from '../run/folder/list.js';
import { workflowIdsIn } from '../run/folder/store.js';
import type { RunState } from '../run/state/state.js';

const LOOK_EVERY_MS = 15_000;
/** Trees that had to be kept are left alone this long, since finding unsaved work reads the whole worktree. */
const LEAVE_KEPT_MS = 3600_000;

/** For each unfinished run's folder, when its state was written. This saves reading a thousand paused runs again. */
const unfinished = new Map<string, number | undefined>();

async function completedWithTrees(homeDir: string): Promise<RunState[]> {
  const dirs = (await workflowIdsIn(homeDir)).map((id) => join(homeDir, 'runs', id));
  return dirs.flatMap((dir) => {
    const writtenAt = statSync(join(dir, 'state.json'), { throwIfNoEntry: false })?.mtimeMs;
    if (writtenAt === unfinished.get(dir) || !hasTrees(dir)) return [];
    // `status` names a state that cannot be read. In a copy of a home, each state still points at the original's trees.
    const state = stateIn(dir, () => {});
    if (state && state.completed && state.where.dir === dir) return [state];
    unfinished.set(dir, writtenAt);
    return [];
  });
}

/** `keptUntil` says, by a run's folder, when to try it again. */
async function cleanMerged(homeDir: string, keptUntil: Map<string, number>): Promise<void> {
  const states = (await completedWithTrees(homeDir)).filter(
    ({ where }) => (keptUntil.get(where.dir) ?? 0) <= Date.now(),
  );
  const statuses = await branchStatusesOf(homeDir, states);
  for (const state of states.filter((_, at) => statuses[at]?.merged)) {
    await closeFixedBriefs(homeDir, state.workflowId.split('/')[0] ?? '');
    const reason = await cleanRun(state).catch(messageOf);
    if (reason) keptUntil.set(state.where.dir, Date.now() + LEAVE_KEPT_MS);
    log(`${state.workflowId} is merged. ${reason ? `Its trees are kept. ${reason}` : 'Its trees are removed.'}`);
  }
}

export async function keepFreeingDisk(homeDir: string, stopping: AbortSignal): Promise<void> {
  const keptUntil = new Map<string, number>();
  while (!stopping.aborted) {
    await cleanMerged(homeDir, keptUntil).catch((error: unknown) => log(`Cannot free disk: ${messageOf(error)}`));
    await sleep(LOOK_EVERY_MS, undefined, { signal: stopping }).catch(() => {});
  }
}
