import { UserError } from '../../platform/errors.js';
import { tipOf } from '../../platform/git/repository/branches.js';
import { isValidBranchName } from '../../platform/git/repository/repository.js';
import { listPaths, shellQuote } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Conflict } from '../../platform/git/repository/combine.js';
import { Standings } from '../../project/stories/standing.js';
import { describeReverted } from '../../run/branch/stale.js';
import type { PushedStory } from '../../run/handle/remote-requests.js';
import type { NewRun } from '../../run/state/state.js';
import type { Mirror } from '../mirror.js';
import type { Ending, Waiting } from '../protocol.js';

export interface Origin extends Pick<NewRun, 'branch' | 'base' | 'baseRef' | 'dependencies'> {
  kind: 'ready';
}

/** At most this many awaited dependencies are listed in the memo. */
const MOST_NEEDS = 50;

function conflict({ id, with: other, paths }: Conflict): Waiting {
  const message = `${id} conflicts with ${other ?? 'the base'} in ${listPaths(paths)}. Merge it into the base, and push.`;
  return { kind: 'waiting', code: 'dependency_conflict', message, needs: [] };
}

/** Decides which commit and branch a story starts from, by the remote as it was last fetched. */
export async function originOf(
  mirror: Mirror,
  pushed: PushedStory,
  { config, story }: Plan,
  deliveredAt: (id: string) => Promise<string | null | undefined>,
): Promise<Origin | Waiting | Ending> {
  const git = await mirror.git(pushed.project);
  const needs = story.depends_on ?? [];
  // A story with dependencies takes the base's latest tip, since one of them may have been merged while it waited.
  const base = (needs.length > 0 && (await tipOf(git, pushed.baseRef))) || pushed.commit;
  const standings = new Standings(git, config, base, deliveredAt);

  const { branch, kind } = await standings.of(pushed.id);
  if (!(await isValidBranchName(branch))) {
    throw new UserError(`git does not allow a branch named ${shellQuote(branch)}.`, {
      next: 'Correct branch_prefix in .harness/config.yaml.',
    });
  }
  const tip = await tipOf(git, branch);
  if (kind === 'reverted') throw new UserError(describeReverted(pushed.id));
  if (kind !== 'absent') return { kind: 'done', posted: { branch, commit: tip, cost_usd: null, cost_complete: false } };
  const others = await git.run(['for-each-ref', '--format=%(refname:lstrip=2)', `refs/heads/${branch.split('/')[0]}`]);
  const clash = others
    .split('\n')
    .find((other) => `${branch}/`.startsWith(`${other}/`) || other.startsWith(`${branch}/`));
  if (clash) {
    throw new UserError(`The remote has a branch ${clash}, which is in the way of the story's own.`, {
      next: 'Rename it there, or give the story another id.',
    });
  }
  if (needs.length === 0) return { kind: 'ready', branch, base, baseRef: pushed.baseRef };

  const found = await standings.foundationFor(needs);
  if (found.kind === 'conflict') return conflict(found);
  for (const id of found.kind === 'missing' ? found.ids : [])
    if ((await standings.of(id)).kind === 'reverted')
      return { kind: 'waiting', code: 'dependency_stopped', message: describeReverted(id), needs: [] };
  if (found.kind === 'missing')
    return {
      kind: 'waiting',
      code: 'dependency',
      message: `It waits for ${listPaths(found.ids)}.`,
      needs: found.ids.slice(0, MOST_NEEDS),
    };
  return { kind: 'ready', branch, base: found.commit, baseRef: pushed.baseRef, dependencies: found.dependencies };
}
