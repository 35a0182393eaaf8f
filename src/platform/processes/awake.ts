import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

// `cat` holds the request open and ends with our end of its pipe, so a killed worker leaves nothing behind.
const HOLDERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=idle:sleep', '--who=storyrun', '--why=A story is running', 'cat'],
};

const requests = new Map<string, NodeJS.Timeout>();
let holder: ChildProcess | undefined;

/** Asks the machine to stay awake for `ms`, in place of what `who` asked before. Where it cannot, nothing happens. */
export function stayAwake(who: string, ms: number): void {
  clearTimeout(requests.get(who));
  requests.set(who, setTimeout(() => release(who), ms).unref());
  const command = HOLDERS[process.platform];
  if (holder || !command) return;
  holder = spawn(command[0], command.slice(1), { stdio: ['pipe', 'ignore', 'ignore'] });
  holder.on('error', () => {}).unref();
  (holder.stdin as Socket | null)?.on('error', () => {}).unref();
}

function release(who: string): void {
  requests.delete(who);
  if (requests.size > 0) return;
  holder?.stdin?.end();
  holder = undefined;
}
