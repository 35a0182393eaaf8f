import { UserError } from '../../core/errors.js';
import type { RunState } from '../../core/run/state.js';
import { openHome } from '../../host/home.js';
import { hasHistory, readState } from '../../host/runs/store.js';
import { unlessDamaged } from '../../host/stored.js';
import { runningEngine } from '../../worker/engine.js';
import { readRecord } from '../../worker/records.js';
import { withLink } from './link.js';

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
  const { restoreSnapshot } = await import('../../host/runs/restore.js');
  return withLink(home, async (link) => restoreSnapshot((await link.open()).client, dir));
}
