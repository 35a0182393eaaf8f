import { dirname, join } from 'node:path';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Env } from '../../platform/processes/variables.js';
import { Standings, type Standing, type StandingConfig } from '../../project/stories/standing.js';
import { planOf } from '../folder/record.js';
import { readState } from '../folder/store.js';
import type { RunState } from '../state/state.js';

/** Where the stories of this run's project stand against `base`. */
export function standingsBeside(state: RunState, config: StandingConfig, base: string, env?: Env): Standings {
  const { where, pool, dependencies } = state;
  const deliveredAt = async (id: string): Promise<string | null | undefined> => {
    // In the pool a dependency's run may be on another worker, so its commit was looked up when this run was claimed.
    if (pool && id !== state.id) return dependencies?.find((one) => one.id === id)?.commit;
    const read = (folder: string): Promise<RunState | undefined> =>
      readState(join(dirname(folder), id)).catch(() => undefined);
    return ((await read(where.dir)) ?? (await read(where.record)))?.delivered;
  };
  return new Standings(Git.at(where.root, env), config, base, deliveredAt);
}

/**
 * Returns the commit that a run's base is at now. For a base that was renamed or deleted, that is the default branch's.
 */
export async function baseNow(state: RunState): Promise<string | undefined> {
  const { top } = state.where;
  const named = await Git.at(top).commitAt(state.baseRef);
  if (named) return named;
  const [trunk, plan] = [await resolveBase(top), await planOf(state)];
  // With no branch of a usual name, the default is whatever is checked out.
  return plan && trunk.ref !== 'HEAD' && !trunk.ref.startsWith(plan.config.branch_prefix) ? trunk.commit : undefined;
}

/** Says where each completed run of one project stands in git, by id. */
export async function standingsOf(states: RunState[]): Promise<Map<string, Standing['kind']>> {
  const kinds = new Map<string, Standing['kind']>();
  const byBase = new Map<string, Standings | undefined>();
  for (const state of states.filter(({ completed }) => completed)) {
    const plan = await planOf(state);
    if (!plan) continue;
    const key = [state.baseRef, plan.config.branch_prefix, plan.config.history_dir].join();
    if (!byBase.has(key)) {
      const base = await baseNow(state);
      byBase.set(key, base ? standingsBeside(state, plan.config, base) : undefined);
    }
    const standings = byBase.get(key);
    if (standings) kinds.set(state.id, (await standings.of(state.id)).kind);
  }
  return kinds;
}

export const standingOfRun = async (state: RunState): Promise<Standing['kind'] | undefined> =>
  (await standingsOf([state])).get(state.id);
