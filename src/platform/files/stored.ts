import { UserError, writtenByNewer } from '../errors.js';
import { parseJson } from '../json.js';
import { readTextIfExists } from './files.js';

/** A file that storyrun wrote is empty, cut short or otherwise not what it should be. */
export class DamagedFile extends UserError {
  constructor(file: string, why: string, next: string) {
    super(`${file} is damaged: ${why}`, { next });
  }
}

/**
 * Reads a JSON file that storyrun wrote. One in a later format is refused, since reading it as ours and writing it back
 * would lose what we do not know. `next` is the advice for a damaged one.
 */
export async function readStored<T extends object>(
  file: string,
  next: string = 'Fix it, or move it aside.',
): Promise<T | undefined> {
  const text = await readTextIfExists(file);
  if (text === undefined) return undefined;
  // The parser's own message quotes the file, which can hold secrets.
  const value = parseJson(text) as { format?: unknown } | null | undefined;
  if (value === undefined) throw new DamagedFile(file, 'it is not JSON.', next);
  if (Number(value?.format) > 1) throw writtenByNewer(file);
  if (value?.format !== 1) throw new DamagedFile(file, 'it names no format.', next);
  return value as T;
}

/** Gives undefined for a damaged file: one that can be made again, or that `report` names while the rest goes on. */
export async function unlessDamaged<T>(
  reading: Promise<T>,
  report?: (problem: DamagedFile) => unknown,
): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    await report?.(error);
    return undefined;
  }
}
