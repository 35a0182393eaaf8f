// Temporary folders and processes that last for one test. A file that uses them calls `afterEach(cleanUp)`.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify } from '../../src/platform/processes/processes.js';

const cleanups: (() => Promise<unknown>)[] = [];

export const afterTest = (cleanup) => cleanups.push(cleanup);

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

export async function scratch() {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'storyrun-engine-')));
  afterTest(() => rm(dir, { recursive: true, force: true }));
  return dir;
}

export async function until(condition) {
  for (let tries = 0; tries < 1800; tries++) {
    const value = await condition();
    if (value) return value;
    await sleep(50);
  }
  throw new Error(`Never true: ${condition}`);
}

export const lives = (pid) => identify(pid) !== undefined;

export async function kill(...pids) {
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await until(() => !pids.some(lives));
}
