import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunState } from '../../core/run/state.js';
import { exists, readJsonIfExists, writeJson } from '../files.js';
import type { Env } from '../jobs/job.js';
import { createRecord } from '../runs/record.js';
import { readStored } from '../stored.js';

/** A completed run's pull request is still to be opened or updated. */
export interface PullOrder {
  format: 1;
  /** Tells it from the order of a later completion. */
  nonce: string;
  env: Env;
}

/** How the last try went. It lies in the record. */
export interface PullReceipt {
  format: 1;
  url: string | null;
  problem: string | null;
}

const orderFile = (runDir: string): string => join(runDir, 'pull-request-order.json');
const receiptFile = ({ where }: RunState): string => join(where.record, 'pull-request.json');

export const hasPullOrder = (runDir: string): Promise<boolean> => exists(orderFile(runDir));
export const readPullOrder = (runDir: string): Promise<PullOrder | undefined> => readStored(orderFile(runDir));
export function postPullOrder(runDir: string, env: Env): Promise<void> {
  const order: PullOrder = { format: 1, nonce: randomBytes(8).toString('hex'), env };
  return writeJson(orderFile(runDir), order, { mode: 0o600 });
}
export const dropPullOrder = (runDir: string): Promise<void> => rm(orderFile(runDir), { force: true });

/** `status` asks this of every run, and a read that fails costs far more than a look. */
export const readReceipt = async (state: RunState): Promise<PullReceipt | undefined> =>
  existsSync(receiptFile(state)) ? readJsonIfExists<PullReceipt>(receiptFile(state)).catch(() => undefined) : undefined;

export async function saveReceipt(state: RunState, result: { url: string } | { problem: string }): Promise<void> {
  const url = (await readReceipt(state))?.url ?? null;
  await createRecord(state.where.record);
  await writeJson(receiptFile(state), { format: 1, url, problem: null, ...result } satisfies PullReceipt);
}
