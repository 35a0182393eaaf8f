import type { RunState } from '../../core/run/state.js';
import { dirname, join } from 'node:path';
import { Git } from '../git/command.js';
import { Standings, type StandingConfig } from '../git/standing.js';
import { readState } from './store.js';

/** Where the stories of this run's project stand against `base`. */
export function standingsBeside({ where }: RunState, config: StandingConfig, base: string): Standings {
  const deliveredAt = async (id: string): Promise<string | null | undefined> => {
    const read = (folder: string): Promise<RunState | undefined> =>
      readState(join(dirname(folder), id)).catch(() => undefined);
    return ((await read(where.dir)) ?? (await read(where.record)))?.delivered;
  };
  return new Standings(Git.at(where.root), config, base, deliveredAt);
}
