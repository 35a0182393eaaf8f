import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { unlessMissing } from '../files/files.js';
import type { Env } from '../processes/variables.js';

/** The TCP ports that this machine's servers listen on. It connects to none. */
export function listeningPorts(shell: Env, platform: string = process.platform): number[] {
  const ports = (text: string, pattern: RegExp, radix: number): number[] => [
    ...new Set([...text.matchAll(pattern)].map(([, port = '']) => parseInt(port, radix))),
  ];
  if (platform === 'darwin') {
    const env = { PATH: `${shell.PATH}:/usr/sbin` };
    const table = execFileSync('netstat', ['-an', '-p', 'tcp'], { env, encoding: 'utf8' });
    return ports(table, /^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN/gm, 10);
  }
  const tables = ['tcp', 'tcp6'].map((name) => unlessMissing(() => readFileSync(`/proc/net/${name}`, 'utf8')));
  // The state 0A is LISTEN.
  return ports(tables.join('\n'), /^\s*\d+: \w+:(\w+) \S+ 0A /gm, 16);
}
