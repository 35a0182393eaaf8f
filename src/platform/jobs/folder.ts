// The files in a job's folder. The supervisor loads this for every job and has to start quickly, so it writes files
// with Node's own modules and not with write-file-atomic.
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCode, writtenByNewer } from '../errors.js';
import type { ProcessIdentity } from '../processes/processes.js';
import { endedAs, type JobResult } from './job.js';

export const RESULT_FILE = 'result.json';
const CLAIM_FILE = 'claim.json';
const PROGRESS_FILE = 'progress.json';
const STOP_FILE = 'stop';
/** This stands in for a damaged claim. It is never alive, so its job counts as lost unless it has a result. */
const NO_PROCESS: ProcessIdentity = { pid: 0, started: '' };

/** What someone else needs to finish the job, should its supervisor die. */
export interface Progress {
  activeMs: number;
  command?: ProcessIdentity;
  processes: ProcessIdentity[];
  /** Set once only the cleanup is left. */
  result?: JobResult;
}

export function jobFiles(dir: string): { stdoutFile: string; stderrFile: string } {
  return { stdoutFile: join(dir, 'stdout'), stderrFile: join(dir, 'stderr') };
}

/** `damaged` stands in for a file that is empty or cut short. */
function read<T>(file: string, damaged: T): T | undefined {
  try {
    const { format, value } = JSON.parse(readFileSync(file, 'utf8')) as { format: number; value: T };
    if (format > 1) throw writtenByNewer(file);
    return value;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    if (error instanceof SyntaxError) return damaged;
    throw error;
  }
}

const stored = (value: unknown): string => `${JSON.stringify({ format: 1, value })}\n`;

/** The first writer wins, and the file is whole even after a power cut. */
function writeOnce(file: string, value: unknown): boolean {
  const draft = `${file}.${process.pid}.tmp`;
  const fd = openSync(draft, 'w');
  try {
    writeFileSync(fd, stored(value));
    fsyncSync(fd);
    linkSync(draft, file);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    closeSync(fd);
    rmSync(draft, { force: true });
  }
}

export const claim = (dir: string, supervisor: ProcessIdentity): boolean =>
  writeOnce(join(dir, CLAIM_FILE), supervisor);
export const supervisorOf = (dir: string): ProcessIdentity | undefined => read(join(dir, CLAIM_FILE), NO_PROCESS);

export const writeResult = (dir: string, result: JobResult): boolean => writeOnce(join(dir, RESULT_FILE), result);
export const readResult = (dir: string): JobResult | undefined => read(join(dir, RESULT_FILE), endedAs('lost', 0));

export function writeProgress(dir: string, progress: Progress): void {
  const file = join(dir, PROGRESS_FILE);
  writeFileSync(`${file}.tmp`, stored(progress));
  renameSync(`${file}.tmp`, file);
}

export function readProgress(dir: string): Progress {
  const none = { activeMs: 0, processes: [] };
  // It is written every second and so not synced: a power cut can leave it empty.
  return read<Progress>(join(dir, PROGRESS_FILE), none) ?? none;
}

export function askToStop(dir: string): void {
  try {
    writeFileSync(join(dir, STOP_FILE), '');
  } catch (error) {
    // With no folder there is no job, and on a full disk the signal that follows has to do.
    if (!hasCode(error, 'ENOENT', 'ENOSPC', 'EDQUOT')) throw error;
  }
}

export const wasAskedToStop = (dir: string): boolean => existsSync(join(dir, STOP_FILE));
