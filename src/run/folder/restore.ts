import { basename, dirname } from 'node:path';
import { upgradeState } from '../state/upgrade.js';
import type { Client } from '@temporalio/client';
import { unlessDamaged } from '../../platform/files/stored.js';
import type { WithPrivate } from '../protocol.js';
import type { RunState } from '../state/state.js';
import { atPresentLocation } from './project-location.js';
import { mirrorState } from './record.js';
import { hasHistory, readCheckedState, saveState, workflowIdOf } from './store.js';

const PATIENCE_MS = 30_000;

/** Writes a lost or damaged snapshot again, from the workflow's history. Undefined if Temporal has none that can serve. */
export async function restoreSnapshot(client: Client, dir: string): Promise<RunState | undefined> {
  if (!hasHistory(dir)) return undefined;
  const workflowId = workflowIdOf(basename(dirname(dir)), basename(dir));
  const ask = (): Promise<WithPrivate<{ snapshot?: RunState }>> =>
    client.workflow.getHandle(workflowId).query('snapshot');
  const { private: answer } = (await client.withDeadline(Date.now() + PATIENCE_MS, ask).catch(() => undefined)) ?? {};
  // The workflow may have written it meanwhile.
  const written = await unlessDamaged(readCheckedState(dir));
  if (written || answer?.run !== workflowId || !answer.snapshot) return written;
  const state = atPresentLocation(upgradeState(answer.snapshot));
  await saveState(state);
  await mirrorState(state);
  return state;
}
