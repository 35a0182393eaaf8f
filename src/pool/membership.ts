import { hostname } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../platform/errors.js';
import { readTextIfExists } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import type { Env } from '../platform/processes/variables.js';
import { forgetEnv, readEnv, saveEnv } from '../run/folder/store.js';
import { readKey } from '../run/handle/shared-key.js';
import type { PoolSettings } from './settings.js';
export const poolDir = (home: Home): string => join(home.dir, 'pool');

/** Undefined for a home that is no part of a pool. */
export async function readPoolSettings(home: Home): Promise<Required<PoolSettings> | undefined> {
  const file = join(home.dir, 'pool.yaml');
  const text = await readTextIfExists(file);
  if (text === undefined) return undefined;
  const [{ readWith }, { located }, { poolSettingsSchema }] = await Promise.all([
    import('../platform/yaml/read.js'),
    import('../platform/yaml/problem.js'),
    import('./settings.js'),
  ]);
  const { value, errors } = readWith(poolSettingsSchema, text);
  if (!value || errors.length > 0)
    throw new UserError(located(file, errors).join('\n'), { next: 'Fix that, and run `storyrun up`.' });
  await readKey(home);
  return { ...value, name: value.name ?? hostname() };
}

/**
 * Checks the pool's settings when the engine starts, and saves this shell's environment for the pool's jobs and for
 * git.
 */
export async function joinPool(home: Home, env: Env): Promise<PoolSettings | undefined> {
  const settings = await readPoolSettings(home);
  await (settings ? saveEnv(poolDir(home), env) : forgetEnv(poolDir(home)));
  return settings;
}

export async function poolEnv(home: Home): Promise<Env> {
  const saved = await readEnv(poolDir(home));
  return Object.keys(saved).length > 0 ? saved : (process.env as Env);
}
