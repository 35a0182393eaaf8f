import { UserError, writtenByNewer } from '../core/errors.js';
import { readJsonIfExists } from './files.js';

/**
 * Reads a JSON file that storyrun wrote. One in a later format is refused, since reading it as ours and writing it back
 * would lose what we do not know. `next` is the advice for a damaged one.
 */
export async function readStored<T extends object>(
  file: string,
  next: string = 'Mend it, or move it aside.',
): Promise<T | undefined> {
  const damaged = (why: string, cause?: unknown): UserError =>
    new UserError(`${file} is damaged: ${why}`, { next, cause });
  const value = await readJsonIfExists<{ format?: unknown } | null>(file).catch((cause: unknown) => {
    // The parser's message quotes the file, which can hold secrets.
    throw cause instanceof SyntaxError ? damaged('it is not JSON.', cause) : cause;
  });
  if (value === undefined) return undefined;
  if (Number(value?.format) > 1) throw writtenByNewer(file);
  if (value?.format !== 1) throw damaged('it names no format.');
  return value as T;
}
