import { hostname } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../core/errors.js';
import type { PoolSettings } from '../../core/pool/settings.js';
import { readTextIfExists } from '../files.js';
import type { Home } from '../home.js';
import type { Env } from '../jobs/job.js';
import { forgetEnv, readEnv, saveEnv } from '../runs/store.js';

const SHORTEST_KEY = 32;

const keyFile = (home: Home): string => join(home.dir, 'pool.key');
export const poolDir = (home: Home): string => join(home.dir, 'pool');

export async function readKey(home: Home, doing: string = 'This'): Promise<string> {
  const file = keyFile(home);
  const key = (await readTextIfExists(file))?.trim();
  if (key && key.length >= SHORTEST_KEY) return key;
  const problem = key === undefined ? 'is missing' : `has fewer than ${SHORTEST_KEY} characters`;
  throw new UserError(`${doing} takes the key that the machines share, and ${file} ${problem}.`, {
    next: `Copy pool.key from the home of a machine that has it. To make the first: \`openssl rand -hex 32 > ${file}\`.`,
  });
}

/** Undefined for a home that is no part of a pool. */
export async function readPoolSettings(home: Home): Promise<Required<PoolSettings> | undefined> {
  const file = join(home.dir, 'pool.yaml');
  const text = await readTextIfExists(file);
  if (text === undefined) return undefined;
  const [{ readWith }, { located }, { poolSettingsSchema }] = await Promise.all([
    import('../../core/read/read.js'),
    import('../../core/read/problem.js'),
    import('../../core/pool/settings.js'),
  ]);
  const { value, errors } = readWith(poolSettingsSchema, text);
  if (!value || errors.length > 0)
    throw new UserError(located(file, errors).join('\n'), { next: 'Mend that, and run `storyrun up`.' });
  await readKey(home);
  return { ...value, name: value.name ?? hostname() };
}

/** For `up` and `worker`: refuses bad settings, and keeps this shell's environment for the pool's jobs and for git. */
export async function joinPool(home: Home, env: Env): Promise<PoolSettings | undefined> {
  const settings = await readPoolSettings(home);
  await (settings ? saveEnv(poolDir(home), env) : forgetEnv(poolDir(home)));
  return settings;
}

export async function poolEnv(home: Home): Promise<Env> {
  const saved = await readEnv(poolDir(home));
  return Object.keys(saved).length > 0 ? saved : (process.env as Env);
}
