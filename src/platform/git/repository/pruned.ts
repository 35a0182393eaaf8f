// A story counts as merged when its report is on the base branch. Once the report is pruned, a trailer in the pruning
// commit records the story instead.
import type { Git } from '../command.js';

export const PRUNED_TRAILER = 'Storyrun-Pruned';
// A squash lists the messages that it replaces, indented or as bullets.
const PRUNED_LINE = new RegExp(`^[ *]*${PRUNED_TRAILER}: (.+)$`, 'gm');

/** The ids of the stories whose reports were pruned before `commit`. */
export async function prunedBefore(git: Git, commit: string): Promise<Set<string>> {
  const search = ['--no-show-signature', '--fixed-strings', `--grep=${PRUNED_TRAILER}: `, '--format=%B'];
  const messages = (await git.ask(['log', ...search, commit, '--'])) ?? '';
  return new Set([...messages.matchAll(PRUNED_LINE)].map(([, id = '']) => id.trim()));
}
