import { basename, join } from 'node:path';
import type { Config } from '../../core/config.js';
import { withVariables } from '../../core/gates/variables.js';
import { secretsIn, variablesOf, type Secret } from '../../core/secrets.js';
import { readTextIfExists } from '../files.js';
import type { Env } from '../jobs/job.js';

const ENV_FILE = /^\.env(\.|rc$|$)|\.env$/;

/** The secrets that a run's jobs can know: those of their environment, and of the `.env` files copied for them. */
export async function secretsOf(root: string, config: Config, shell: Env): Promise<Secret[]> {
  const files = config.copy_files.filter((path) => ENV_FILE.test(basename(path)));
  const texts = await Promise.all(files.map((path) => readTextIfExists(join(root, path)).catch(() => '')));
  const ofFiles = texts.map((text) => variablesOf(text ?? ''));
  return [shell, withVariables(shell, config.env), ...ofFiles].flatMap((env) => secretsIn(env, config));
}
