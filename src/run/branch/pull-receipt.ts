import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { createRecord } from '../folder/record.js';
import type { RunState } from '../state/state.js';

/** The result of the last try to open or update the run's pull request. It is kept in the record. */
export interface PullReceipt {
  format: 1;
  url: string | null;
  problem: string | null;
}
const receiptFile = ({ where }: RunState): string => join(where.record, 'pull-request.json');

/** `status` asks this of every run, and a read that fails costs far more than checking that the file exists. */
export const readReceipt = async (state: RunState): Promise<PullReceipt | undefined> =>
  existsSync(receiptFile(state)) ? readJsonIfExists<PullReceipt>(receiptFile(state)).catch(() => undefined) : undefined;

export async function saveReceipt(state: RunState, result: { url: string } | { problem: string }): Promise<void> {
  const url = (await readReceipt(state))?.url ?? null;
  await createRecord(state.where.record);
  await writeJson(receiptFile(state), { format: 1, url, problem: null, ...result } satisfies PullReceipt);
}
