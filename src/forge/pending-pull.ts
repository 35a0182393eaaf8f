import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, writeJson } from '../platform/files/files.js';
import { readStored } from '../platform/files/stored.js';
import type { Env } from '../platform/processes/variables.js';

/** A file that says that a completed run's pull request is still to be opened or updated. */
export interface PendingPull {
  format: 1;
  /** Tells this request from that of a later completion of the same run. */
  nonce: string;
  env: Env;
}

const pendingFile = (runDir: string): string => join(runDir, 'pull-request-order.json');

export const hasPendingPull = (runDir: string): Promise<boolean> => exists(pendingFile(runDir));
export const readPendingPull = (runDir: string): Promise<PendingPull | undefined> => readStored(pendingFile(runDir));
export function savePendingPull(runDir: string, env: Env): Promise<void> {
  const pending: PendingPull = { format: 1, nonce: randomBytes(8).toString('hex'), env };
  return writeJson(pendingFile(runDir), pending, { mode: 0o600 });
}
export const removePendingPull = (runDir: string): Promise<void> => rm(pendingFile(runDir), { force: true });
