import { join } from 'node:path';
import type { Batch } from '../../core/batch/batch.js';
import { UserError, messageOf, writtenByNewer } from '../../core/errors.js';
import { createJson, listFolder, readJsonIfExists, writeJson } from '../files.js';

// The CLI writes a batch's file until it has begun the runs. The worker writes it once, when all of those have stopped.

const OWNER_ONLY = { mode: 0o600 };
const numberOf = (id: string): number => Number(id.slice('batch-'.length));

export const batchesDir = (homeDir: string, project: string): string => join(homeDir, 'batches', project);

/** Oldest first. */
export async function batchIds(dir: string): Promise<string[]> {
  const ids = (await listFolder(dir)).flatMap((name) => /^batch-\d+(?=\.json$)/.exec(name) ?? []);
  return ids.sort((a, b) => numberOf(a) - numberOf(b));
}

export async function readBatch(dir: string, id: string): Promise<Batch | undefined> {
  const file = join(dir, `${id}.json`);
  const batch = await readJsonIfExists<Batch>(file).catch((cause: unknown) => {
    throw new UserError(`${file} cannot be read: ${messageOf(cause)}`, {
      next: 'Remove it to drop its limits.',
      cause,
    });
  });
  if (batch && batch.format !== 1) throw writtenByNewer(file);
  return batch;
}

export const saveBatch = (dir: string, batch: Batch): Promise<void> =>
  writeJson(join(dir, `${batch.id}.json`), batch, OWNER_ONLY);

/** Gives it the next number, even when two commands ask at once. */
export async function createBatch(dir: string, values: Omit<Batch, 'format' | 'id'>): Promise<Batch> {
  const number = numberOf((await batchIds(dir)).at(-1) ?? '') + 1;
  const batch: Batch = { format: 1, id: `batch-${String(number).padStart(3, '0')}`, ...values };
  return (await createJson(join(dir, `${batch.id}.json`), batch, OWNER_ONLY)) ? batch : createBatch(dir, values);
}
