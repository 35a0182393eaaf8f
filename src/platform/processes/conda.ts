// Installs programs from conda-forge, into this user's cache.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';

const INSTALL_MS = 15 * 60_000;

export const cacheDir = (env: NodeJS.ProcessEnv): string =>
  resolve(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'storyrun');

/** The package managers on PATH that can install from conda-forge. */
export const condaTools = (env: NodeJS.ProcessEnv): string[] =>
  ['micromamba', 'mamba', 'conda'].flatMap((name) => which.sync(name, { path: env.PATH, nothrow: true }) ?? []);

export async function condaCreate(tool: string, prefix: string, spec: string, env: NodeJS.ProcessEnv): Promise<void> {
  const args = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec];
  // The sandbox's launcher loads this file for every job and never installs anything, so execa is loaded late.
  const { execa } = await import('execa');
  const options = { env, extendEnv: false, stdin: 'ignore', stdout: 'ignore', timeout: INSTALL_MS } as const;
  const { failed, stderr, shortMessage } = await execa(tool, args, { ...options, reject: false });
  if (failed) throw new Error(stderr?.trim().split('\n').at(-1) || shortMessage);
}
