import { watch, type FSWatcher } from 'node:fs';
import { open } from 'node:fs/promises';
import { orIfMissing } from '../files/files.js';
import { RESULT_FILE, jobFiles, readProgress, readResult } from './folder.js';
import type { JobResult } from './job.js';
import { LineSplitter } from './lines.js';
import { resultOf } from './result.js';
import { hasStarted } from './start.js';

const TICK_MS = 1000;
const POLL_WITHOUT_WATCH_MS = 50;
const CHUNK_BYTES = 256 * 1024;

interface WaitOptions {
  /** Aborting it ends the wait and leaves the job running. */
  signal?: AbortSignal;
  /** Gets every line of stdout from the start of the file. A promise that it returns is awaited. */
  onLine?: (line: string) => unknown;
  /** Called about once a second, whether or not the job prints. */
  onTick?: (activeMs: number) => unknown;
}

export async function awaitJob(dir: string, { signal, onLine, onTick }: WaitOptions = {}): Promise<JobResult> {
  const stdout = onLine && follow(jobFiles(dir).stdoutFile, onLine);
  const changes = watchFolder(dir, (name) => stdout !== undefined || name === RESULT_FILE, signal);
  try {
    for (let nextTick = 0, result; ;) {
      signal?.throwIfAborted();
      result ??= readResult(dir);
      if (performance.now() >= nextTick) {
        if (!(await hasStarted(dir))) throw new Error(`No job was started in ${dir}, or its folder was removed.`);
        result ??= await resultOf(dir);
        if (!result) await onTick?.(readProgress(dir).activeMs);
        nextTick = performance.now() + TICK_MS;
      }
      // The result was read first, so that the end of the file is then the end of the output.
      if (await stdout?.readMore()) continue;
      if (result) {
        await stdout?.end();
        return result;
      }
      await changes.next(nextTick - performance.now());
    }
  } finally {
    changes.close();
  }
}

function follow(path: string, onLine: (line: string) => unknown) {
  const splitter = new LineSplitter();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let position = 0;
  async function deliver(lines: Iterable<string>): Promise<void> {
    for (const line of lines) await onLine(line);
  }
  async function readMore(): Promise<boolean> {
    const file = await orIfMissing(open(path), null);
    if (!file) return false;
    const { bytesRead } = await file.read(buffer, 0, buffer.length, position).finally(() => file.close());
    position += bytesRead;
    await deliver(splitter.push(buffer.subarray(0, bytesRead)));
    return bytesRead > 0;
  }
  return { readMore, end: () => deliver(splitter.end()) };
}

function watchFolder(dir: string, matters: (name: string) => boolean, signal?: AbortSignal) {
  let changed = false;
  let wake = (): void => {};
  let watcher: FSWatcher | undefined;
  function notice(): void {
    changed = true;
    wake();
  }
  try {
    watcher = watch(dir, (_event, name) => (!name || matters(name)) && notice());
    watcher.on('error', () => (watcher = undefined));
  } catch {
    // The system allows only so many watches; polling does the same job.
  }
  signal?.addEventListener('abort', notice);

  async function next(ms: number): Promise<void> {
    let timer;
    if (!changed) {
      await new Promise<void>((resolve) => {
        wake = resolve;
        timer = setTimeout(resolve, watcher ? Math.max(ms, 1) : POLL_WITHOUT_WATCH_MS);
      });
    }
    clearTimeout(timer);
    changed = false;
  }
  function close(): void {
    watcher?.close();
    signal?.removeEventListener('abort', notice);
  }
  return { next, close };
}
