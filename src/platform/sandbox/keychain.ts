// The macOS keychain, through the system's `security` program. A sandboxed job never reaches it.
import { spawnSync } from 'node:child_process';
import type { Env } from '../processes/variables.js';
import type { KeychainItem } from './needs.js';

const TIMEOUT_MS = 10_000;

export function readKeychain({ service, account }: KeychainItem, env: Env): string | undefined {
  const args = ['find-generic-password', '-a', account, '-s', service, '-w'];
  const { status, stdout } = spawnSync('security', args, { env, encoding: 'utf8', timeout: TIMEOUT_MS });
  return status === 0 ? stdout.trim() : undefined;
}

/** The secret goes through stdin, since other users can read a command line. */
export function writeKeychain({ service, account }: KeychainItem, secret: string, env: Env): void {
  const hex = Buffer.from(secret).toString('hex');
  const input = `add-generic-password -U -a ${JSON.stringify(account)} -s ${JSON.stringify(service)} -X ${hex}\n`;
  const { status } = spawnSync('security', ['-i'], { env, input, timeout: TIMEOUT_MS });
  if (status !== 0) throw new Error(`The keychain did not take the renewed ${service}.`);
}
