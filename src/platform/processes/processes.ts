import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, readSync, readdirSync } from 'node:fs';
import { hasCode } from '../errors.js';

/** A process id is reused; together with the moment of its start, it names one process for ever. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

interface ProcessEntry extends ProcessIdentity {
  parent: number;
  group: number;
}

/** The living processes of this machine. Zombies count as dead. */
export interface ProcessTable {
  one(pid: number): ProcessEntry | undefined;
  all(): ProcessEntry[];
  /** The ids of this user's processes that were started with `text` in their environment. */
  withEnv(text: string): number[];
  /** Like `withEnv`, but may save time by checking only those of `among` that started no earlier than `earliest`. */
  startedSinceWithEnv(text: string, earliest: ProcessIdentity, among: ProcessEntry[]): number[];
}

// Every job reads these files for every process, and `readFileSync` would allocate 128 KB for each.
const scratch = Buffer.allocUnsafe(64 * 1024);

function readProc(pid: number, file: string): string {
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${pid}/${file}`, 'r');
    let text = '';
    for (let count = scratch.length; count === scratch.length; text += scratch.toString('latin1', 0, count)) {
      count = readSync(fd, scratch, 0, scratch.length, null);
    }
    return text;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

const procIds = (): number[] => readdirSync('/proc').map(Number).filter(Number.isInteger);
const startTick = ({ started }: ProcessIdentity): number => Number(started.slice(started.lastIndexOf(':') + 1));
let bootId: string | undefined;

const procTable: ProcessTable = {
  one(pid) {
    // The name, in parentheses, may hold anything.
    const stat = readProc(pid, 'stat');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
    if (!stat || fields[0] === 'Z' || fields[0] === 'X') return undefined;
    bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
    return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: `${bootId}:${fields[19]}` };
  },
  all: () => procIds().flatMap((pid) => procTable.one(pid) ?? []),
  withEnv: (text) => procIds().filter((pid) => readProc(pid, 'environ').includes(text)),
  startedSinceWithEnv: (text, earliest, among) =>
    among
      .filter((entry) => startTick(entry) >= startTick(earliest) && readProc(entry.pid, 'environ').includes(text))
      .map(({ pid }) => pid),
};

function ps(...args: string[]): string[] {
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('ps', args, { env, encoding: 'latin1', maxBuffer: Infinity });
  if (error) throw error;
  return stdout.split('\n');
}

function psEntries(...selection: string[]): ProcessEntry[] {
  return ps(...selection, '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'stat=', '-o', 'lstart=').flatMap((row) => {
    const [pid, parent, group, state, ...started] = row.trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(' ') };
  });
}

export const psTable: ProcessTable = {
  one: (pid) => psEntries('-p', String(pid))[0],
  all: () => psEntries('-A'),
  withEnv: (text) =>
    ps('axeww', '-o', 'pid=', '-o', 'command=')
      .filter((row) => row.includes(text))
      .map((row) => parseInt(row, 10)),
  startedSinceWithEnv: (text) => psTable.withEnv(text),
};

export const processTable: ProcessTable = process.platform === 'linux' ? procTable : psTable;

/** Undefined when no such process lives. */
export function identify(pid: number): ProcessIdentity | undefined {
  const entry = Number.isInteger(pid) && pid > 0 ? processTable.one(pid) : undefined;
  return entry && { pid, started: entry.started };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  const now = identify(pid);
  return now !== undefined && now.started === started;
}

/** False when the process is gone, or is not ours to signal. Whoever has its id by now is left alone. */
export function signalProcess(identity: ProcessIdentity, signal: NodeJS.Signals): boolean {
  try {
    return isAlive(identity) && process.kill(identity.pid, signal);
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return false;
    throw error;
  }
}
