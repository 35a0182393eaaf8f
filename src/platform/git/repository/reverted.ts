// A story counts as reverted when a revert commit has removed its report from the base branch.
import { posix } from 'node:path';
import type { Git } from '../command.js';

// These match the message that git gives a revert, and the one that GitHub gives a reverted pull request.
const REVERTS = ['--no-show-signature', '--basic-regexp', '--grep=This reverts commit ', '--grep=^[ *]*Revert "'];

export const hasReverts = async (git: Git, range: string): Promise<boolean> =>
  Boolean(await git.ask(['log', ...REVERTS, '--max-count=1', '--format=%H', range, '--']));

/** The ids of the stories whose reports a revert removed before `commit`. A later commit may have put one back. */
export async function revertedBefore(git: Git, commit: string, historyDir: string): Promise<Set<string>> {
  // With no path to follow, git compares the reverts alone, and not every commit.
  const removals = ['--diff-filter=D', '--no-renames', '--name-only', '--relative', '-z', '--format='];
  const paths = await git.records(['log', ...REVERTS, ...removals, commit, '--']);
  const idOf = (path: string): string => posix.basename(posix.dirname(path));
  return new Set(paths.filter((path) => path === posix.join(historyDir, idOf(path), 'report.json')).map(idOf));
}
