import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, writeJson } from '../platform/files/files.js';
import { readStored } from '../platform/files/stored.js';
import type { Env } from '../platform/processes/variables.js';

/** A file that says that a completed run's pull request is still to be opened or updated. */
export interface PullOrder {
  format: 1;
  /** Tells this request from that of a later completion of the same run. */
  nonce: string;
  env: Env;
}

const orderFile = (runDir: string): string => join(runDir, 'pull-request-order.json');

export const hasPullOrder = (runDir: string): Promise<boolean> => exists(orderFile(runDir));
export const readPullOrder = (runDir: string): Promise<PullOrder | undefined> => readStored(orderFile(runDir));
export function postPullOrder(runDir: string, env: Env): Promise<void> {
  const order: PullOrder = { format: 1, nonce: randomBytes(8).toString('hex'), env };
  return writeJson(orderFile(runDir), order, { mode: 0o600 });
}
export const dropPullOrder = (runDir: string): Promise<void> => rm(orderFile(runDir), { force: true });
