// Works out which commit a refresh would move a story onto, and whether it needs one.
import { Git } from '../../platform/git/command.js';
import { tipOf } from '../../platform/git/repository/branches.js';
import { holds } from '../../platform/git/repository/combine.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import { listPaths } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Dependency } from '../../project/stories/graph.js';
import type { Standing, StandingConfig } from '../../project/stories/standing.js';
import type { RunState } from '../state/state.js';
import { describeReverted, type Staleness } from './stale.js';
import { standingsBeside } from './standings.js';

export type Target =
  | { kind: 'ready'; commit: string; dependencies: Dependency[] }
  | { kind: 'merged' }
  | { kind: 'blocked'; problem: string };

/** The base as it now is, with the tips of the dependencies that are not merged. */
export async function targetOf(state: RunState, { config, story }: Plan): Promise<Target> {
  const base = await Git.at(state.where.top).commitAt(state.baseRef);
  if (!base) {
    const cure = `\`storyrun refresh ${state.id} --base BRANCH\` moves it onto another.`;
    return { kind: 'blocked', problem: `The base of ${state.id}, ${state.baseRef}, is gone. ${cure}` };
  }
  const standings = standingsBeside(state, config, base);
  const { kind } = await standings.of(state.id);
  if (kind === 'merged') return { kind };
  if (kind === 'reverted') return { kind: 'blocked', problem: describeReverted(state.id) };
  const found = await standings.foundationFor(story.depends_on ?? []);
  if (found.kind === 'ready') return found;
  if (found.kind === 'missing') {
    const problem = `${state.id} depends on ${listPaths(found.ids)}, which git shows as reverted, or as neither completed nor merged.`;
    return { kind: 'blocked', problem: `${problem} Bring that back, or take it out of depends_on.` };
  }
  const conflict = `${state.id} depends on ${found.id}, which conflicts with ${found.with ?? state.baseRef} in ${listPaths(found.paths)}.`;
  const cure = found.with ? `Merge ${found.with}, and then` : 'First';
  return { kind: 'blocked', problem: `${conflict} ${cure} \`storyrun refresh ${found.id} --stack\`.` };
}

/** With `history: local`, a branch that was rebased by hand no longer shows as completed. */
const whatBecameOf = async (git: Git, { kind, branch }: Standing): Promise<Staleness['change']> =>
  kind === 'absent' && (await tipOf(git, branch)) ? 'moved' : 'gone';

/** The dependencies of a completed, unmerged story that are no longer what it was proven on. */
export async function stalenessOf(state: RunState, config: StandingConfig): Promise<Staleness[]> {
  const built = (state.completed && state.dependencies?.filter(({ merged }) => !merged)) || [];
  if (built.length === 0) return [];
  const git = Git.at(state.where.root);
  const { commit: base } = await resolveBase(state.where.top, state.baseRef);
  const standings = standingsBeside(state, config, base);
  const stale: Staleness[] = [];
  for (const { id, branch, commit } of built) {
    const now = await standings.of(id);
    if (now.kind === 'completed' && now.commit !== commit) stale.push({ id, change: 'moved' });
    if (now.kind === 'absent' || now.kind === 'reverted') stale.push({ id, change: await whatBecameOf(git, now) });
    if (now.kind !== 'merged') continue;
    if (!(await holds(git, base, commit))) stale.push({ id, change: 'merged' });
    else if (((await git.commitAt(`refs/heads/${branch}`)) ?? commit) !== commit) stale.push({ id, change: 'moved' });
  }
  return stale.length > 0 && (await standings.of(state.id)).kind === 'completed' ? stale : [];
}
