import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { createRecord } from '../folder/record.js';
import type { RunState } from '../state/state.js';

/** The result of the last try to open or update the run's pull request. It is kept in the record. */
export interface PullReceipt {
  format: 1;
  url: string | null;
  problem: string | null;
  /** Present once it has been followed. `note` says what keeps the next round from starting. */
  follow?: { status: 'following' | 'stopped' | 'merged' | 'closed'; rounds: number; note: string | null };
}
const receiptFile = ({ where }: RunState): string => join(where.record, 'pull-request.json');

/** `status` asks this of every run, and a read that fails costs far more than checking that the file exists. */
export const readReceipt = async (state: RunState): Promise<PullReceipt | undefined> =>
  existsSync(receiptFile(state)) ? readJsonIfExists<PullReceipt>(receiptFile(state)).catch(() => undefined) : undefined;

/** A `url` says that the pull request is in order, so it also clears the problem. */
export async function saveReceipt(state: RunState, news: Partial<Omit<PullReceipt, 'format'>>): Promise<void> {
  const old = await readReceipt(state);
  const receipt: PullReceipt = {
    format: 1,
    url: null,
    problem: null,
    ...old,
    ...(news.url && { problem: null }),
    ...news,
  };
  if (isDeepStrictEqual(old, receipt)) return;
  await createRecord(state.where.record);
  await writeJson(receiptFile(state), receipt);
}
