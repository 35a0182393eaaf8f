import { statfs } from 'node:fs/promises';
import { readRecord } from '../../engine/records.js';
import { runningEngine } from '../../engine/running.js';
import { messageOf } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { readLive, type Live } from '../folder/record.js';
import { readStop } from '../folder/stop-file.js';
import { lastSignOfLife } from '../follow/endings.js';
import type { RunState } from '../state/state.js';
import { shouldMove, statusOf } from '../state/status.js';
import type { Trouble } from './diagnose.js';
import type { Link } from './engine-connection.js';
import type { LocatedRun } from './locate.js';

export interface Health {
  trouble?: Trouble;
  /** What the running step is doing. */
  live?: Live;
}

/** A running step writes its live file every second, so this long without one means trouble. */
const QUIET_MS = 3000;
const FULL_BELOW_BYTES = 1024 * 1024;

const STOPPED: Trouble = {
  code: 'engine_down',
  message: 'Runs are not moving: the engine is down, since `storyrun down` stopped it. `storyrun up` starts it.',
};

async function fullDisk(...folders: string[]): Promise<Trouble | undefined> {
  for (const folder of folders) {
    const disk = await statfs(folder).catch(() => undefined);
    // Some network file systems report no blocks at all.
    if (disk?.blocks && disk.bavail * disk.bsize < FULL_BELOW_BYTES)
      return {
        code: 'disk_full',
        message: `The disk that holds ${folder} is full. The run goes on once there is room.`,
      };
  }
  return undefined;
}

async function deletedWorktree(state: RunState): Promise<Trouble | undefined> {
  const isNeeded = state.tree !== null && !state.completed && statusOf(state) !== 'cancelled';
  if (!isNeeded || (await exists(state.where.worktree))) return undefined;
  const message = `The worktree ${state.where.worktree} has been deleted. It is rebuilt from the last snapshot when the run goes on.`;
  return { code: 'worktree_deleted', message };
}

async function askEngine(link: Link, state: RunState): Promise<Trouble | undefined> {
  try {
    const { reviveOrExplain } = await import('./diagnose.js');
    return await reviveOrExplain(link, state);
  } catch (error) {
    return {
      code: 'engine_down',
      message: `Runs are not moving: the engine is down, and could not be brought back. ${messageOf(error)}`,
    };
  }
}

/**
 * Finds out whether a run is moving, from its files. If it should be and is not, this restarts the engine and asks it
 * why. An engine that a person stopped stays down, since looking must not start paid work against their will.
 */
export async function checkHealth(
  { state, recordOnly, home }: Pick<LocatedRun, 'state' | 'recordOnly' | 'home'>,
  link: Link,
): Promise<Health> {
  if (recordOnly) return {};
  const { dir, record } = state.where;
  const pending = Boolean(await readStop(dir));
  if (!pending && !shouldMove(state)) return { trouble: await deletedWorktree(state) };
  const isDown = !runningEngine(home);
  if (isDown && readRecord(home, 'stopped')) return { trouble: STOPPED };

  const live = await readLive(record).catch(() => undefined);
  const isQuiet = Date.now() - lastSignOfLife(state, live?.at ?? 0) > QUIET_MS;
  const told = isQuiet || isDown || pending ? await askEngine(link, state) : undefined;
  return {
    trouble: (await fullDisk(dir, record)) ?? (await deletedWorktree(state)) ?? told,
    live: !isQuiet && state.steps.some(({ id }) => id === live?.step) ? live : undefined,
  };
}
