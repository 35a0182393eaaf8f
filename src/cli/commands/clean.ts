import { messageOf } from '../../platform/errors.js';
import { worktreeTopOf } from '../../platform/git/workspace/layout.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { cleanRun, hasTrees } from '../../run/folder/clean.js';
import { findProjectFolders, locateRun, readRuns } from '../../run/handle/locate.js';
import { hasEnded } from '../../run/state/status.js';

export default async function clean(ids: string[], options: { dryRun?: boolean; json?: boolean }): Promise<number> {
  const runs =
    ids.length > 0
      ? await Promise.all([...new Set(ids)].map((id) => locateRun(id)))
      : await readRuns(await findProjectFolders(), (problem) => say(problem, 'yellow'));
  const removed: { id: string; worktree: string }[] = [];
  const kept: { id: string; worktree: string; reason: string }[] = [];
  let broke = false;

  for (const { state, recordOnly } of runs) {
    const { id, where } = state;
    const worktree = worktreeTopOf(where.dir);
    if (recordOnly || !hasTrees(where.dir)) continue;
    const reason = await cleanRun(state, options).catch((error: unknown) => {
      broke = true;
      return messageOf(error);
    });
    if (reason) kept.push({ id, worktree, reason });
    else removed.push({ id, worktree });
    if (options.json) continue;
    if (reason)
      print(`Kept ${id}. ${reason}${hasEnded(state) ? `\n  ${worktree}` : ''}`, hasEnded(state) ? 'yellow' : 'dim');
    else print(`${options.dryRun ? 'Would remove' : 'Removed'} the worktree and clone of ${id}.`);
  }

  if (options.json) printJson({ removed, kept });
  else if (removed.length + kept.length === 0) print('There is nothing to clean.');
  return broke ? 1 : 0;
}
