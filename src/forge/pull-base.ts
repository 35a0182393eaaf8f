import { UserError } from '../platform/errors.js';
import type { Git } from '../platform/git/command.js';
import { holds } from '../platform/git/repository/combine.js';
import { resolveBase } from '../platform/git/repository/repository.js';
import type { Standings } from '../project/stories/standing.js';
import type { RunState } from '../run/state/state.js';
import type { PullRequests } from './forge.js';

/**
 * A dependency that is not merged yet. `commit` is its branch's tip, and `builtOn` is its commit that the story
 * contains.
 */
export interface OpenDependency {
  id: string;
  branch: string;
  commit: string;
  builtOn: string;
  /** Its pull request was closed, so nothing can be stacked on it. */
  isClosed?: boolean;
}

/**
 * Returns the remote's branch that matches a run's base. If the base is a tag or a commit, that is the default branch.
 */
export async function trunkOf(state: RunState, remote: string, branches: Map<string, string>): Promise<string> {
  const bare = (ref: string): string => ref.replace(/^refs\/(heads|remotes)\//, '');
  const onRemote = (ref: string): string | undefined =>
    [bare(ref), bare(ref).replace(`${remote}/`, '')].find((name) => branches.has(name));
  const trunk = onRemote(state.baseRef) ?? onRemote((await resolveBase(state.where.top)).ref);
  if (trunk) return trunk;
  throw new UserError(`${remote} has no branch ${state.baseRef} for a pull request to go into.`, {
    next: 'Push that branch, and try again.',
  });
}

/**
 * Sorts a story's dependencies into open and merged ones. `open` leaves out one that another is built on. The forge is
 * asked too, since it knows of a merge before the person pulls it.
 */
export async function dependenciesOf(
  { dependencies = [] }: Pick<RunState, 'dependencies'>,
  { git, standings, pulls }: { git: Git; standings: Standings; pulls: PullRequests },
): Promise<{ open: OpenDependency[]; merged: Omit<OpenDependency, 'commit'>[] }> {
  const [unmerged, merged]: [OpenDependency[], Omit<OpenDependency, 'commit'>[]] = [[], []];
  for (const { id, branch, commit: builtOn } of dependencies.filter((dependency) => !dependency.merged)) {
    const standing = await standings.of(id);
    const pull = standing.kind === 'merged' ? undefined : await pulls.find(branch);
    const isMergedThere =
      pull?.state === 'merged' &&
      (!(await git.commitAt(pull.headCommit)) || (await holds(git, pull.headCommit, builtOn)));
    if (standing.kind === 'merged' || isMergedThere) merged.push({ id, branch, builtOn });
    else
      unmerged.push({
        id,
        branch,
        builtOn,
        commit: standing.kind === 'completed' ? standing.commit : builtOn,
        isClosed: pull?.state === 'closed',
      });
  }
  const open: OpenDependency[] = [];
  for (const one of unmerged) {
    const above = unmerged.filter(({ builtOn }) => builtOn !== one.builtOn);
    const isUnder = await Promise.all(above.map(({ builtOn }) => holds(git, builtOn, one.builtOn)));
    if (!isUnder.includes(true)) open.push(one);
  }
  return { open, merged };
}
