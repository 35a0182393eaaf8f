import { readRecord } from '../../engine/records.js';
import { runningEngine } from '../../engine/running.js';
import { UserError } from '../../platform/errors.js';
import { unlessDamaged } from '../../platform/files/stored.js';
import { openHome } from '../../platform/home.js';
import { hasHistory, readState } from '../folder/store.js';
import type { RunState } from '../state/state.js';
import { withLink } from './engine-connection.js';

/** A run's state from its folder in the home. One that is lost or damaged is first restored from Temporal. */
export async function readSnapshot(dir: string): Promise<RunState | undefined> {
  const state = await unlessDamaged(readState(dir));
  return state ?? (hasHistory(dir) ? await restore(dir) : undefined) ?? readState(dir);
}

async function restore(dir: string): Promise<RunState | undefined> {
  const home = await openHome();
  // Looking must not start paid work against the person's will.
  if (!runningEngine(home) && readRecord(home, 'stopped'))
    throw new UserError(`The snapshot in ${dir} is missing or damaged. Nothing is lost.`, {
      next: '`storyrun up` restores it from Temporal.',
    });
  const { restoreSnapshot } = await import('../folder/restore.js');
  return withLink(home, async (link) => restoreSnapshot((await link.open()).client, dir));
}
