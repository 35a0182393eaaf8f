// Installs programs from conda-forge, into this user's cache.
import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';

const INSTALL_MS = 15 * 60_000;

export const cacheDir = (env: NodeJS.ProcessEnv): string =>
  resolve(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'storyrun');

/** The package managers on PATH that can install from conda-forge. */
export const condaTools = (env: NodeJS.ProcessEnv): string[] =>
  ['micromamba', 'mamba', 'conda'].flatMap((name) => which.sync(name, { path: env.PATH, nothrow: true }) ?? []);

export async function condaCreate(tool: string, prefix: string, spec: string, env: NodeJS.ProcessEnv): Promise<void> {
  const args = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec];
  await promisify(execFile)(tool, args, { env, timeout: INSTALL_MS, maxBuffer: Infinity }).catch(
    (error: Error & { stderr?: string }) => {
      throw new Error(error.stderr?.trim().split('\n').at(-1) || error.message);
    },
  );
}
