// Finds bubblewrap, or installs it for this user.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { messageOf } from '../errors.js';
import { cacheDir, condaCreate, condaTools } from '../processes/conda.js';
import type { Env } from '../processes/variables.js';

const cachedPrefix = (env: Env): string => join(cacheDir(env), 'bubblewrap');

/**
 * The system's copy comes first, since where user namespaces are restricted, only that one is allowed to create them.
 */
export function findBubblewrap(env: Env): string | undefined {
  const cached = join(cachedPrefix(env), 'bin', 'bwrap');
  return which.sync('bwrap', { path: env.PATH, nothrow: true }) ?? (existsSync(cached) ? cached : undefined);
}

/** Does nothing if bubblewrap is there, or if nothing can install it. The cache gets a whole copy or none. */
export async function provideBubblewrap(env: Env, say: (message: string) => void): Promise<void> {
  const [tool] = findBubblewrap(env) ? [] : condaTools(env);
  if (!tool) return;
  say('Installing bubblewrap, the sandbox, from conda-forge. This happens once.');
  await mkdir(cacheDir(env), { recursive: true });
  const folder = await mkdtemp(`${cachedPrefix(env)}.partial-`);
  try {
    await condaCreate(tool, join(folder, 'env'), 'bubblewrap', env);
    // The program finds its library by a relative path, so it can be moved.
    await rename(join(folder, 'env'), cachedPrefix(env));
  } catch (error) {
    // Another command may have installed it meanwhile.
    if (!findBubblewrap(env)) say(`That failed: ${messageOf(error)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
