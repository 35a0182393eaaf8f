import { dirname } from 'node:path';
import type { Home } from '../platform/home.js';
import { readSamples } from '../reporting/history/read.js';
import { statsOf, type Stats } from '../reporting/history/stats.js';
import type { ProjectRuns } from './projects.js';

/** What `storyrun stats` gives in that project. */
export async function trendsOf({ key, latest: { where } }: ProjectRuns, home: Home): Promise<Stats> {
  const project = { root: where.root, top: where.top };
  return statsOf(await readSamples({ home, key, project, runsDir: dirname(where.record) }));
}
