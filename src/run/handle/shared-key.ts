import { join } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { readTextIfExists } from '../../platform/files/files.js';
import type { Home } from '../../platform/home.js';

const SHORTEST_KEY = 32;

const keyFile = (home: Home): string => join(home.dir, 'pool.key');

export async function readKey(home: Home, doing: string = 'This'): Promise<string> {
  const file = keyFile(home);
  const key = (await readTextIfExists(file))?.trim();
  if (key && key.length >= SHORTEST_KEY) return key;
  const problem = key === undefined ? 'is missing' : `has fewer than ${SHORTEST_KEY} characters`;
  throw new UserError(`${doing} takes the key that the machines share, and ${file} ${problem}.`, {
    next: `Copy pool.key from the home of a machine that has it. To make the first: \`openssl rand -hex 32 > ${file}\`.`,
  });
}
