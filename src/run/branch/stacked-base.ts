import { resolveBase } from '../../platform/git/repository/repository.js';
import { listPaths } from '../../platform/text.js';
import type { Config } from '../../project/config/schema.js';
import type { Standings } from '../../project/stories/standing.js';
import { readPlan } from '../folder/store.js';
import type { Outcome, Prepared } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { StepContext } from '../steps/context.js';
import { standingsBeside } from './standings.js';

export type StackedBase = Pick<Prepared, 'base' | 'dependencies'>;
type NoStackedBase = Extract<Outcome, { type: 'broke' }>;

async function standingsFor(state: RunState, config: Config, env?: StepContext['env']): Promise<Standings> {
  const { commit } = await resolveBase(state.where.top, state.baseRef);
  return standingsBeside(state, config, commit, env);
}

export async function mergedAmong(state: RunState, ids: string[]): Promise<string[]> {
  const standings = await standingsFor(state, (await readPlan(state.where.dir, state.plan)).config);
  const found = await Promise.all(ids.map((id) => standings.of(id)));
  return ids.filter((_id, at) => found[at]?.kind === 'merged');
}

/** Returns the base as it is now, with the branches of the story's unmerged dependencies on top, or why that fails. */
export async function stackedBaseOf({ state, plan, config, env }: StepContext): Promise<StackedBase | NoStackedBase> {
  const found = await (await standingsFor(state, config, env)).foundationFor(plan.story.depends_on ?? []);
  if (found.kind === 'ready') return { base: found.commit, dependencies: found.dependencies };
  if (found.kind === 'missing') {
    const message = `It depends on ${listPaths(found.ids)}, which git shows as reverted, or neither completed on a branch nor merged into ${state.baseRef}.`;
    return { type: 'broke', code: 'dependency_missing', message };
  }
  const { id, with: other, paths } = found;
  const where = `in ${listPaths(paths)}`;
  const message = other
    ? `It depends on ${other} and ${id}, which conflict ${where}. Once ${other} is merged, \`storyrun refresh ${id}\` settles that.`
    : `It depends on ${id}, which conflicts with ${state.baseRef} ${where}. \`storyrun refresh ${id}\` settles that.`;
  return { type: 'broke', code: 'dependency_conflict', message };
}
