import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import { withTimes } from './rules/suite-times.js';

// The times only tune a waiter's patience, so a file that cannot be read or written stops nothing.
const fileOf = (home: Home, repository: string): string => join(home.dir, 'suite-times', `${repository}.json`);

export async function readSuiteTimes(home: Home, repository: string): Promise<number[]> {
  const stored = await readJsonIfExists<{ ms?: unknown }>(fileOf(home, repository)).catch(() => undefined);
  return Array.isArray(stored?.ms) ? stored.ms.filter(Number.isFinite) : [];
}

export async function addSuiteTimes(home: Home, repository: string, latest: number[]): Promise<void> {
  if (latest.length === 0) return;
  const ms = withTimes(await readSuiteTimes(home, repository), latest);
  await writeJson(fileOf(home, repository), { format: 1, ms }, { fsync: false }).catch(() => {});
}
