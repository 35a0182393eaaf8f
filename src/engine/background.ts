// Starting and ending the engine's processes. Each has a session of its own, so none dies with another.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../platform/home.js';
import { isAlive, signalProcess, type ProcessIdentity } from '../platform/processes/processes.js';
import { waitUntil } from '../platform/processes/wait-until.js';
import { logPath, openLog, type Part } from './logs.js';
import type { Settings } from './records.js';

const STOP_MS = 5000;

export async function startPart(
  home: Home,
  part: Part,
  [command, ...args]: [string, ...string[]],
  options: { env: Record<string, string>; stdin?: 'pipe' },
): Promise<ChildProcess> {
  const output = openLog(logPath(home, part));
  try {
    const stdio = [options.stdin ?? 'ignore', output, output] as const;
    const child = spawn(command, args, { cwd: '/', env: options.env, detached: true, stdio: [...stdio] });
    await once(child, 'spawn');
    child.unref();
    return child;
  } finally {
    closeSync(output);
  }
}

export const entryPoint = (root: string, part: 'keeper' | 'worker'): string =>
  join(root, 'dist', 'worker', `${part}-main.js`);

export function startScript(home: Home, part: 'keeper' | 'worker', settings: Settings): Promise<ChildProcess> {
  const env = { ...settings.env, STORYRUN_HOME: home.dir };
  return startPart(home, part, [settings.node, entryPoint(settings.root, part), home.dir], { env });
}

export const hasExited = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null;

/** Ends one process and none of its children. Returns when it is gone. */
export async function stopProcess(identity: ProcessIdentity | undefined): Promise<void> {
  if (!identity || !signalProcess(identity, 'SIGTERM')) return;
  signalProcess(identity, 'SIGCONT');
  const gone = (): boolean => !isAlive(identity);
  if (await waitUntil(STOP_MS, gone)) return;
  signalProcess(identity, 'SIGKILL');
  if (!(await waitUntil(4 * STOP_MS, gone))) throw new Error(`Process ${identity.pid} does not end, even when killed.`);
}
