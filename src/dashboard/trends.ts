import { dirname } from 'node:path';
import { statsOf, type Stats } from '../core/stats.js';
import { readSamples } from '../host/history.js';
import type { Home } from '../host/home.js';
import type { ProjectRuns } from './projects.js';

/** What `storyrun stats` gives in that project. */
export async function trendsOf({ key, latest: { where } }: ProjectRuns, home: Home): Promise<Stats> {
  const project = { root: where.root, top: where.top };
  return statsOf(await readSamples({ home, key, project, runsDir: dirname(where.record) }));
}
