import { pathFrom } from './machine.js';
import type { Write } from './places.js';

/** The files that a patch for the `apply_patch` tool changes. */
export function patchWrites(patch: string, cwd: string): Write[] {
  const headers = patch.matchAll(/^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm);
  return [...headers].map(([, action, path = '']) => ({
    path: pathFrom(cwd, path.trim()),
    reach: action === 'Delete File' ? 'entry' : 'content',
  }));
}
