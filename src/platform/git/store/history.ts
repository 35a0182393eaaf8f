import { splitRecords } from '../../files/names.js';
import type { Git } from '../command.js';

/** How far back to look, so that a new file in an old repository does not cost a walk of all its history. */
const MAX_SEARCHED = 2000;
const MAX_FOUND = 50;

/**
 * The files of each recent commit that changed one of `paths`, as git names them. It finds nothing where the history
 * cannot be read, as in a partial clone.
 */
export async function commitsTouching(git: Git, commit: string, paths: string[]): Promise<string[][]> {
  const recent =
    paths.length > 0 && (await git.ask(['rev-list', '--no-merges', '-n', `${MAX_SEARCHED}`, commit, '--']));
  if (!recent) return [];
  const compare = ['diff-tree', '--stdin', '-r', '--no-renames'];
  const env = { GIT_LITERAL_PATHSPECS: '1', GIT_NO_LAZY_FETCH: '1' };
  const touching = await git.ask([...compare, '-s', '--', ...paths], { input: `${recent}\n`, env });
  const ids = touching?.split('\n').filter(Boolean).slice(0, MAX_FOUND) ?? [];
  if (ids.length === 0) return [];
  const { stdout } = await git.attempt([...compare, '--name-only', '-z'], { input: `${ids.join('\n')}\n`, env });
  const commits: string[][] = [];
  for (const record of splitRecords(stdout)) {
    if (ids.includes(record)) commits.push([]);
    else commits.at(-1)?.push(record);
  }
  return commits;
}
