import { createReadStream, readFileSync, statSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { UserError, hasCode, messageOf } from '../platform/errors.js';
import { MAX_FILE_BYTES, decode } from '../platform/files/decode.js';
import type { Project } from '../platform/git/types.js';
import { located, unreadable, type Problem, type Reading } from '../platform/yaml/problem.js';

/** Problems from any number of files, each as `file:line: message`. */
export interface Diagnostics {
  errors: string[];
  warnings: string[];
}

/** A file that was read, with its name as messages show it. */
export type Source<T> = Reading<T> & { file: string; text: string };

/** Relative to the project; absolute when the file lies outside it. */
export function shownPath(project: Project, path: string): string {
  const inside = relative(project.root, path);
  return inside.startsWith('../') || isAbsolute(inside) ? path : inside;
}

/** Reads a stream as text. It stops just past the size limit, which is enough to refuse input of any size. */
export async function readStream(stream: AsyncIterable<Buffer>): Promise<string | Problem> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((size += chunk.length) > MAX_FILE_BYTES) break;
  }
  return decode(Buffer.concat(chunks));
}

export async function readText(path: string): Promise<string | Problem> {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return { line: 1, message: 'This is not a regular file.' };
    return stats.size <= MAX_FILE_BYTES ? decode(readFileSync(path)) : await readStream(createReadStream(path));
  } catch (error) {
    const cause = hasCode(error, 'ENOENT') ? 'it is missing, or a link to nothing' : messageOf(error);
    return { line: 1, message: `The file cannot be read: ${cause}.` };
  }
}

export async function readSource<T>(
  project: Project,
  path: string,
  read: (text: string) => Reading<T>,
  given?: string | Problem,
): Promise<Source<T>> {
  const text = given ?? (await readText(path));
  const file = shownPath(project, path);
  return typeof text === 'string' ? { ...read(text), file, text } : { ...unreadable([text]), file, text: '' };
}

export function diagnosticsOf({ file, errors, warnings }: Source<unknown>): Diagnostics {
  return { errors: located(file, errors), warnings: located(file, warnings) };
}

export function mergeDiagnostics(...all: Diagnostics[]): Diagnostics {
  return {
    errors: [...new Set(all.flatMap(({ errors }) => errors))],
    warnings: [...new Set(all.flatMap(({ warnings }) => warnings))],
  };
}

export function refusal(errors: string[]): UserError {
  return new UserError(errors.join('\n'), { next: 'Fix that, and check it with `storyrun validate`.' });
}
