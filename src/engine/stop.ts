import type { Home } from '../platform/home.js';
import { stopProcess } from './background.js';
import { holderOf, whileHolding } from './claims.js';
import { readRecord, removeRecord } from './records.js';

/** The caller holds the `changes` claim. False when nothing was running. */
export async function stopParts(home: Home): Promise<boolean> {
  let stopped = false;
  // The worker is stopped before the server, since without a server it takes ten seconds to end.
  for (const role of ['keeper', 'worker', 'server'] as const) {
    const holder = holderOf(home, role);
    if (holder?.pid === process.pid) continue;
    stopped ||= holder !== undefined;
    await stopProcess(holder);
  }
  // The settings may hold a cluster's keys, and only the service needs them while the engine is down.
  if (!readRecord(home, 'service')) await removeRecord(home, 'settings');
  await removeRecord(home, 'trouble');
  return stopped;
}

export const stopWhenFree = (home: Home): Promise<boolean> => whileHolding(home, 'changes', () => stopParts(home));
