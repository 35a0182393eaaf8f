import { dirname, resolve } from 'node:path';
import { isAdjudicator, isWriter } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Past } from '../../run/state/events.js';
import type { RunState } from '../../run/state/state.js';
import { activeWriters } from '../../run/transitions/schedule.js';
import { readHistory } from './read.js';
import { hasExpired } from './retention.js';
import { usualOf } from './usual.js';

/**
 * Reads the usual times and costs, and counts the expired reports, for a run that starts. The result only informs, so a
 * history that cannot be read counts as empty.
 */
export async function readPastRuns(state: RunState, plan: Plan): Promise<Past> {
  const { config, pipeline } = plan;
  const { root, top, dir, record } = state.where;
  const [key = ''] = state.workflowId.split('/');
  const place = { home: { dir: resolve(dir, '../../..') }, project: { root, top }, key, runsDir: dirname(record) };
  const { runs = [], merged = [] } = (await readHistory(place, config, state.base).catch(() => undefined)) ?? {};
  const readers = pipeline.stages.filter((stage) => !isWriter(stage) && !isAdjudicator(stage));
  const active = activeWriters(state, plan);
  const writers = active.map(({ name }) => name);
  const together = active.flatMap(({ name, beside }): [string, string][] =>
    beside && writers.includes(beside) ? [[beside, name]] : [],
  );
  const way = { writers, together, readers: readers.map(({ name }) => name) };
  const samples = runs.map(({ sample }) => sample);
  return {
    usual: usualOf(samples, pipeline.name, way),
    expired: merged.filter((sample) => hasExpired(sample, config.history_retention_days, Date.now())).length,
  };
}
