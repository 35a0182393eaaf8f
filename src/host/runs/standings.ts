import { dirname, join } from 'node:path';
import type { RunState } from '../../core/run/state.js';
import { Git } from '../git/command.js';
import { Standings, type StandingConfig } from '../git/standing.js';
import type { Env } from '../jobs/job.js';
import { planOf } from './record.js';
import { readState } from './store.js';

/** Where the stories of this run's project stand against `base`. */
export function standingsBeside(state: RunState, config: StandingConfig, base: string, env?: Env): Standings {
  const { where, pool, dependencies } = state;
  const deliveredAt = async (id: string): Promise<string | null | undefined> => {
    // In the pool a dependency's run may be on another host, so the claim has looked it up.
    if (pool && id !== state.id) return dependencies?.find((one) => one.id === id)?.commit;
    const read = (folder: string): Promise<RunState | undefined> =>
      readState(join(dirname(folder), id)).catch(() => undefined);
    return ((await read(where.dir)) ?? (await read(where.record)))?.delivered;
  };
  return new Standings(Git.at(where.root, env), config, base, deliveredAt);
}

/** The ids of those completed runs of one project that their base has taken in. */
export async function whichAreMerged(states: RunState[]): Promise<Set<string>> {
  const merged = new Set<string>();
  const byBase = new Map<string, Standings>();
  for (const state of states.filter(({ completed }) => completed)) {
    const [plan, base] = [await planOf(state), await Git.at(state.where.top).commitAt(state.baseRef)];
    if (!plan || !base) continue;
    const key = [base, plan.config.branch_prefix, plan.config.history_dir].join();
    const standings = byBase.get(key) ?? standingsBeside(state, plan.config, base);
    byBase.set(key, standings);
    if ((await standings.of(state.id)).kind === 'merged') merged.add(state.id);
  }
  return merged;
}
