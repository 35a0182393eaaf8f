import { readFileSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import type { Machine } from '../guard/machine.js';

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function thisMachine(env: NodeJS.ProcessEnv): Machine {
  const kindOf: Machine['kindOf'] = (path) => orUndefined(() => (statSync(path).isDirectory() ? 'folder' : 'file'));
  return {
    env,
    tempFolders: ['/tmp', '/var/tmp', '/dev/shm', ...(env.TMPDIR?.startsWith('/') ? [env.TMPDIR] : [])],
    kindOf,
    linkTarget: (path) => orUndefined(() => readlinkSync(path)),
    list: (folder) => orUndefined(() => readdirSync(folder)) ?? [],
    readText: (path) => orUndefined(() => readFileSync(path, 'utf8')),
  };
}
