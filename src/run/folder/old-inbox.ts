// Format 1 left a person's requests in the run's folder until the worker took them.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, writeJson } from '../../platform/files/files.js';
import { readStored, unlessDamaged } from '../../platform/files/stored.js';
import type { Env } from '../../platform/processes/variables.js';
import { asRefused } from '../protocol.js';
import type { Request } from '../state/events.js';
import type { RunState } from '../state/state.js';
import { saveEnv, saveRequestEnv } from './store.js';

export const oldInboxOf = async (runDir: string): Promise<string[]> =>
  (await listFolder(join(runDir, 'inbox'))).filter((name) => name.endsWith('.json'));

/**
 * Returns the requests that are still to be applied. A file is removed only once the state has it, so no crash loses
 * one.
 */
export async function takeOldInbox(
  { where, requests, revision }: RunState,
  onDamaged: (problem: Error) => unknown,
): Promise<{ id: string; request: Request }[]> {
  const pending = [];
  for (const id of await oldInboxOf(where.dir)) {
    const file = join(where.dir, 'inbox', id);
    const { request, env } =
      (await unlessDamaged(
        readStored<{ request: Request | { type: 'start' }; env?: Env }>(file, 'Give its command again.'),
        onDamaged,
      )) ?? {};
    if (request?.type === 'start' && env && revision === 0) await saveEnv(where.dir, env);
    if (!request || request.type === 'start' || requests.includes(id) || requests.includes(asRefused(id))) {
      await rm(file, { force: true });
      continue;
    }
    if (env) await saveRequestEnv(where.dir, id, env);
    // The file is written again without its environment, which may hold secrets.
    await writeJson(file, { format: 1, request }, { mode: 0o600 });
    pending.push({ id, request });
  }
  return pending;
}
