import type { TimedCommand } from '../../platform/jobs/timed-commands.js';
import { median } from '../../platform/lists.js';
import type { AttemptStages, Figure, Forecast, Usual } from '../../run/state/usual.js';
import { MIN_SAMPLES } from '../../run/view/estimates.js';
import type { Sample } from './sample.js';

/** Older runs are left out, so that the figures follow a project that grows. */
export const MAX_SAMPLES = 50;

function recentMedian(values: number[]): number | null {
  return values.length < MIN_SAMPLES ? null : median(values.slice(-MAX_SAMPLES));
}

function figureOf(amounts: { ms: number; costUsd: number | null; costComplete: boolean }[]): Figure | null {
  const ms = recentMedian(amounts.map(({ ms }) => ms));
  const costUsd = recentMedian(amounts.flatMap(({ costUsd, costComplete }) => (costComplete ? (costUsd ?? []) : [])));
  return ms === null ? null : { ms: Math.round(ms), costUsd };
}

function forecastOf(stories: Sample[]): Forecast | null {
  const amounts = (samples: Sample[]): Figure | null => figureOf(samples.map((one) => ({ ...one, ms: one.activeMs })));
  const retried = stories.filter(({ attempts }) => attempts > 1);
  const straight = amounts(stories.filter(({ attempts }) => attempts <= 1));
  const figure = straight ?? amounts(stories);
  return figure && { ...figure, withRetryMs: (straight && amounts(retried)?.ms) ?? null, retried: retried.length };
}

/**
 * Works out the usual times and costs from `samples`, which are oldest first. A stage's figure comes only from runs of
 * the same pipeline, while those of the suite and the setup come from all runs.
 */
export function usualOf(samples: Sample[], pipeline: string, way: AttemptStages = { writers: [], readers: [] }): Usual {
  const alike = samples.filter((sample) => sample.pipeline === pipeline);
  const stories = alike.filter(({ kind, status }) => kind === 'story' && status === 'completed').slice(-MAX_SAMPLES);
  const stages = alike.flatMap(({ stages }) => stages).filter(({ finished }) => finished > 0);
  const turns = [...new Set(stages.map(({ stage }) => stage))].flatMap((name) => {
    const figure = figureOf(
      stages
        .filter(({ stage }) => stage === name)
        .map((one) => ({ ...one, ms: one.ms / one.finished, costUsd: one.costUsd && one.costUsd / one.finished })),
    );
    return figure ? [[name, figure] as const] : [];
  });
  const command = (name: TimedCommand): number | undefined =>
    recentMedian(samples.flatMap(({ commands: { [name]: own } }) => (own?.runs ? own.ms / own.runs : []))) ?? undefined;
  return {
    pipeline,
    stories: stories.length,
    forecast: forecastOf(stories),
    turns: Object.fromEntries(turns),
    commands: { suite: command('suite'), setup: command('setup') },
    way,
  };
}
