// A story touches small files thousands of times, and a trip to Node's thread pool costs many times the call itself. So
// those calls block. What can take long, such as a flush or a large file, does not.
import { randomInt } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fstatSync,
  fsync as fsyncFd,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { constants, link, open, readFile, realpath, type FileHandle } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '../errors.js';
import { parseJson } from '../json.js';

const SMALL_BYTES = 1_000_000;
const flush = promisify(fsyncFd);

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

/** Of the name itself, not of what it links to. */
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

/** For a file that can be made again, or done without. So one that is empty or cut short counts as missing. */
export async function readJsonIfExists<T>(path: string): Promise<T | undefined> {
  const text = await readTextIfExists(path);
  return text === undefined ? undefined : (parseJson(text) as T | undefined);
}

const writing = new Map<string, Promise<unknown>>();

/** A reader sees the old content or the new, never a part, whatever dies meanwhile. Writes land in the order asked. */
export async function writeText(
  path: string,
  text: string | Buffer,
  options: { mode?: number; fsync?: boolean } = {},
): Promise<void> {
  const write = (): Promise<void> => replace(path, text, options);
  const mine = writing.get(path)?.then(write, write) ?? write();
  writing.set(path, mine);
  await mine.finally(() => writing.get(path) === mine && writing.delete(path));
}

async function replace(
  path: string,
  text: string | Buffer,
  { mode, fsync = true }: { mode?: number; fsync?: boolean },
): Promise<void> {
  const target = (entryAt(path)?.isSymbolicLink() && unlessMissing(() => realpathSync(path))) || path;
  const old = entryAt(target);
  if (!old) mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${randomInt(2 ** 40)}`;
  const fd = openSync(draft, 'wx', mode);
  try {
    if (mode === undefined && old?.isFile()) fchmodSync(fd, old.mode);
    writeFileSync(fd, text);
    if (fsync) await flush(fd);
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

export const jsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeJson(
  path: string,
  value: unknown,
  options: { mode?: number; fsync?: boolean } = {},
): Promise<void> {
  return writeText(path, jsonText(value), options);
}

/** False when the file is there already: of two writers at once, the first wins. */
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
