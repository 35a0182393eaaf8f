// A story touches small files thousands of times, and a trip to Node's thread pool costs many times the call itself. So
// reads of small files block. What can take long, such as a write or a large read, does not.
import { randomInt } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  readdirSync,
  rmSync,
  statSync,
  type Stats,
} from 'node:fs';
import { constants, link, open, readFile, realpath, type FileHandle } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from '../errors.js';
import { parseJson } from '../json.js';

const SMALL_BYTES = 1_000_000;

interface WriteOptions {
  mode?: number;
  /** Set it to false for a file that can be made again after a power cut. */
  fsync?: boolean;
}

/** Gives `fallback` when the file or folder is not there. */
export async function orIfMissing<T, F>(work: Promise<T>, fallback: F): Promise<T | F> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return fallback;
    throw error;
  }
}

export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** Like `lstat`, but returns undefined for a missing path. */
export const entryAt = (path: string | Buffer): Stats | undefined =>
  unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));

export const exists = async (path: string): Promise<boolean> =>
  unlessMissing(() => statSync(path, { throwIfNoEntry: false })) !== undefined;
export const listFolder = async (path: string): Promise<string[]> =>
  (unlessMissing(() => readdirSync(path)) ?? []).sort();

export async function readTextIfExists(path: string): Promise<string | undefined> {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > SMALL_BYTES) return orIfMissing(readFile(path, 'utf8'), undefined);
  // A named pipe may have taken its place since.
  const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    return readFileSync(fd, 'utf8');
  } finally {
    closeSync(fd);
  }
}

/** A file that is empty or cut short counts as missing, so use this only for one that can be made again. */
export async function readJsonIfExists<T>(path: string): Promise<T | undefined> {
  const text = await readTextIfExists(path);
  return text === undefined ? undefined : (parseJson(text) as T | undefined);
}

/**
 * Writes atomically: a reader sees the old content or the new, even after a crash. Writes to one path land in the order
 * of the calls. An existing file keeps its mode unless `mode` is given, and a symbolic link is followed.
 */
export async function writeText(path: string, text: string | Buffer, options: WriteOptions = {}): Promise<void> {
  if (!entryAt(path)) mkdirSync(dirname(path), { recursive: true });
  // The library writes what it learns of the old file into its options, so it gets a copy.
  await writeFileAtomic(path, text, { ...options });
}

export const jsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeJson(path: string, value: unknown, options: WriteOptions = {}): Promise<void> {
  return writeText(path, jsonText(value), options);
}

/** Returns false if the file exists already. A hard link never replaces a file, so of two writers the first wins. */
export async function createJson(path: string, value: unknown, options: { mode?: number } = {}): Promise<boolean> {
  const draft = `${path}.${randomInt(2 ** 40)}.draft`;
  await writeJson(draft, value, options);
  try {
    await link(draft, path);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

/** The end of a file of any size; empty when there is no file. */
export async function readTail(path: string, bytes = 4000): Promise<string> {
  const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === undefined) return '';
  try {
    const { size } = fstatSync(fd);
    const buffer = Buffer.alloc(Math.min(size, bytes));
    readSync(fd, buffer, 0, buffer.length, size - buffer.length);
    return `${size > buffer.length ? '…' : ''}${buffer.toString()}`;
  } finally {
    closeSync(fd);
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
