import { closeSync, copyFileSync, mkdirSync, openSync, readSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../platform/errors.js';
import type { Home } from '../platform/home.js';

export const PARTS = ['keeper', 'server', 'worker'] as const;
export type Part = (typeof PARTS)[number];

export const MAX_LOG_BYTES = 5_000_000;
const MAX_READ_BYTES = 64_000;

export const logPath = (home: Home, part: Part): string => join(home.dir, 'logs', `${part}.log`);
export const logSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** The log is a file and not a pipe, so that its writer can outlive the process that started it. */
export function openLog(path: string): number {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return openSync(path, 'a', 0o600);
}

/** The end of what was written after `offset`. */
export function logSince(path: string, offset: number): string {
  const size = logSize(path);
  const from = Math.max(offset > size ? 0 : offset, size - MAX_READ_BYTES);
  if (from === size) return '';
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(size - from);
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, buffer.length, from));
  } finally {
    closeSync(file);
  }
}

/** Copies and empties a long log, since its writer keeps the file open. */
export function trimLog(path: string): void {
  if (logSize(path) <= MAX_LOG_BYTES) return;
  try {
    copyFileSync(path, `${path}.1`);
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  }
  truncateSync(path);
}

export function log(message: string): void {
  console.error(`${new Date().toISOString()} ${message}`);
}
