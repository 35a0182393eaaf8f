import { join } from 'node:path';
import { createJson, listFolder, writeJson } from '../../platform/files/files.js';
import { readStored, unlessDamaged } from '../../platform/files/stored.js';
import { readState } from '../folder/store.js';
import type { RunState } from '../state/state.js';
import type { Batch } from './batch.js';

// The CLI writes a batch's file until it has begun the runs. The worker writes it once, when all of those have stopped.

const OWNER_ONLY = { mode: 0o600 };
const numberOf = (id: string): number => Number(id.slice('batch-'.length));

export const batchesDir = (homeDir: string, project: string): string => join(homeDir, 'batches', project);

/** Returns the ids, oldest first. */
export async function batchIds(dir: string): Promise<string[]> {
  const ids = (await listFolder(dir)).flatMap((name) => /^batch-\d+(?=\.json$)/.exec(name) ?? []);
  return ids.sort((a, b) => numberOf(a) - numberOf(b));
}

export const readBatch = (dir: string, id: string): Promise<Batch | undefined> =>
  readStored(join(dir, `${id}.json`), 'Remove it to drop its limits.');

export const saveBatch = (dir: string, batch: Batch): Promise<void> =>
  writeJson(join(dir, `${batch.id}.json`), batch, OWNER_ONLY);

/** Gives the batch the next number, even when two commands ask at once. */
export async function createBatch(dir: string, values: Omit<Batch, 'format' | 'id'>): Promise<Batch> {
  const number = numberOf((await batchIds(dir)).at(-1) ?? '') + 1;
  const batch: Batch = { format: 1, id: `batch-${String(number).padStart(3, '0')}`, ...values };
  return (await createJson(join(dir, `${batch.id}.json`), batch, OWNER_ONLY)) ? batch : createBatch(dir, values);
}

/** Returns the states of the batch's runs that this home has. */
export async function statesOf(
  homeDir: string,
  project: string,
  { runs }: Batch,
  report?: (problem: Error) => void,
): Promise<RunState[]> {
  const states: RunState[] = [];
  for (const { id } of runs) {
    const state = await unlessDamaged(readState(join(homeDir, 'runs', project, id)), report);
    if (state) states.push(state);
  }
  return states;
}
