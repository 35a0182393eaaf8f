import { randomBytes } from 'node:crypto';
import { chmod, mkdir, readlink, realpath, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { hasCode } from './errors.js';

/** The engine's folder: database, logs, worktrees and everything that only its owner may read or write. */
export interface Home {
  dir: string;
  /** Worktrees and jobs are local, so each home has a task queue of its own. */
  taskQueue: string;
}

export function homeDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.STORYRUN_HOME) return resolve(env.STORYRUN_HOME);
  return join(env.XDG_STATE_HOME || join(env.HOME || homedir(), '.local', 'state'), 'storyrun');
}

export async function openHome(path: string = homeDir()): Promise<Home> {
  await mkdir(path, { recursive: true, mode: 0o700 });
  await chmod(path, 0o700);
  const dir = await realpath(path);
  return { dir, taskQueue: `storyrun-${await identityOf(dir)}` };
}

// The id is random, since a laptop's host name changes with its network. It is stored as a link's target, because
// creating a link is atomic and the first writer wins.
async function identityOf(dir: string): Promise<string> {
  const link = join(dir, 'identity');
  await symlink(randomBytes(6).toString('hex'), link).catch((error: unknown) => {
    if (!hasCode(error, 'EEXIST')) throw error;
  });
  return readlink(link);
}
