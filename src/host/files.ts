import { constants, mkdir, open, readFile, readdir, realpath, stat, type FileHandle } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from '../core/errors.js';

/** Gives `fallback` when the file or folder is not there. */
export async function orIfMissing<T, F>(work: Promise<T>, fallback: F): Promise<T | F> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return fallback;
    throw error;
  }
}

export const exists = async (path: string): Promise<boolean> => (await orIfMissing(stat(path), null)) !== null;
export const listFolder = async (path: string): Promise<string[]> => (await orIfMissing(readdir(path), [])).sort();
export const readTextIfExists = (path: string): Promise<string | undefined> =>
  orIfMissing(readFile(path, 'utf8'), undefined);

export async function readJsonIfExists<T>(path: string): Promise<T | undefined> {
  const text = await readTextIfExists(path);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

/** A reader sees the old content or the new, never a part, whatever dies meanwhile. */
export async function writeText(
  path: string,
  text: string | Buffer,
  options: { mode?: number; fsync?: boolean } = {},
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, text, options);
}

export function writeJson(
  path: string,
  value: unknown,
  options: { mode?: number; fsync?: boolean } = {},
): Promise<void> {
  return writeText(path, `${JSON.stringify(value, null, 2)}\n`, options);
}

/** The end of a file of any size; empty when there is no file. */
export async function readTail(path: string, bytes = 4000): Promise<string> {
  const file = await orIfMissing(open(path), null);
  if (!file) return '';
  try {
    const { size } = await file.stat();
    const length = Math.min(size, bytes);
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, size - length);
    return `${size > length ? '…' : ''}${buffer.toString()}`;
  } finally {
    await file.close();
  }
}

/** Opens a plain file under `folder`, for showing. Null when there is none, or when the way to it has a link or leaves the folder. */
export async function openWithin(folder: string, path: string): Promise<FileHandle | null> {
  const way = relative(folder, path);
  if (way.split('/')[0] === '..') return null;
  const [root, real] = await Promise.all([folder, path].map((one) => orIfMissing(realpath(one), null)));
  if (!root || real !== join(root, way)) return null;
  // Opening a named pipe would otherwise wait for a writer.
  const file = await orIfMissing(open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK), null);
  if (!file || (await file.stat()).isFile()) return file;
  await file.close();
  return null;
}

export async function readWithin(folder: string, path: string): Promise<Buffer | undefined> {
  const file = await openWithin(folder, path);
  return file?.readFile().finally(() => file.close());
}
