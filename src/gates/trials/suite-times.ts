import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import type { Home } from '../../platform/home.js';

// The times only decide how long a run waits for another run's suite, so a file that cannot be read or written is
// ignored.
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

const TIMEOUT_FACTOR = 3;
const MIN_TIMEOUT_MS = 60_000;
const TIMEOUT_WITHOUT_TIMES_MS = 15 * 60_000;
const TIMES_KEPT = 5;

/** How long a suite may run before it counts as hung. `times` are the durations of the latest green suites. */
export function hangTimeoutFor(times: number[]): number {
  const usual = times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
  return usual === undefined ? TIMEOUT_WITHOUT_TIMES_MS : Math.max(TIMEOUT_FACTOR * usual, MIN_TIMEOUT_MS);
}

export const withTimes = (times: number[], latest: number[]): number[] => [...times, ...latest].slice(-TIMES_KEPT);
