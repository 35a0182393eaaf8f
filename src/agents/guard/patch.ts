import { pathFrom } from './machine.js';
import type { Write } from './places.js';

/** The files that one of Codex's patches changes. */
export function patchWrites(patch: string, cwd: string): Write[] {
  const headers = patch.matchAll(/^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm);
  return [...headers].map(([, action, path = '']) => ({
    path: pathFrom(cwd, path.trim()),
    reach: action === 'Delete File' ? 'entry' : 'content',
  }));
}
