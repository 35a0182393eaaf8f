// Locks held by a process. They need no timeout: one is free once its holder is dead, and stays held through a
// machine's sleep. Each claim is a numbered link, and only one process can create the next number.
import { mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { identify, isAlive, type ProcessIdentity } from '../platform/processes/processes.js';

/** `foreground` is held by `storyrun worker`; `changes` by the one command that is starting or stopping the engine. */
export type Role = 'keeper' | 'server' | 'worker' | 'foreground' | 'changes';

const RELEASED = 'released';
const folderOf = (home: Home, role: Role): string => join(home.dir, 'engine', 'claims', role);

function numbersIn(folder: string): number[] {
  try {
    return readdirSync(folder).map(Number).filter(Number.isInteger);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [];
    throw error;
  }
}

function latest(folder: string): { number: number; holder?: ProcessIdentity } {
  for (;;) {
    const number = Math.max(0, ...numbersIn(folder));
    if (number === 0) return { number };
    try {
      const [, pid, started = ''] = /^(\d+) (.*)$/.exec(readlinkSync(join(folder, String(number)))) ?? [];
      const holder = { pid: Number(pid), started };
      return isAlive(holder) ? { number, holder } : { number };
    } catch (error) {
      // A copy of the home may have turned the link into a file.
      if (hasCode(error, 'EINVAL')) return { number };
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }
}

function append(folder: string, number: number, text: string): boolean {
  try {
    symlinkSync(text, join(folder, String(number)));
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
  // A slow claimant may have taken a number that was used and cleared away meanwhile.
  const numbers = numbersIn(folder);
  if (Math.max(...numbers) !== number) return false;
  for (const old of numbers) if (old < number) rmSync(join(folder, String(old)), { force: true });
  return true;
}

export const thisProcess = (): ProcessIdentity => identify(process.pid)!;

export const sameProcess = (a: ProcessIdentity | undefined, b: ProcessIdentity | undefined): boolean =>
  a !== undefined && a.pid === b?.pid && a.started === b.started;

/** The living process that has the role. */
export const holderOf = (home: Home, role: Role): ProcessIdentity | undefined => latest(folderOf(home, role)).holder;

/** False when a living process has the role, even this one. */
export function claim(home: Home, role: Role, { pid, started }: ProcessIdentity = thisProcess()): boolean {
  const folder = folderOf(home, role);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (;;) {
    const { number, holder } = latest(folder);
    if (holder) return false;
    if (append(folder, number + 1, `${pid} ${started}`)) return true;
  }
}

export function release(home: Home, role: Role): void {
  const folder = folderOf(home, role);
  const { number, holder } = latest(folder);
  if (sameProcess(holder, thisProcess())) append(folder, number + 1, RELEASED);
}

/** Waits for its turn. `onLongWait` is called once, with the holder, if that takes more than a few seconds. */
export async function whileHolding<T>(
  home: Home,
  role: Role,
  work: () => Promise<T>,
  onLongWait?: (holder: ProcessIdentity) => void,
): Promise<T> {
  for (let tries = 0; !claim(home, role); tries++) {
    const holder = tries === 100 && holderOf(home, role);
    if (holder) onLongWait?.(holder);
    await sleep(50);
  }
  try {
    return await work();
  } finally {
    release(home, role);
  }
}
