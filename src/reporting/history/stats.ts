// Sums up a project's history in figures. The result is what `stats --json` prints.
import { groupsOf, median, sum } from '../../platform/lists.js';
import { isLimit } from '../../run/limits/batch.js';
import type { CostFields } from '../../run/state/cost.js';
import type { Status } from '../../run/state/status.js';
import type { Sample } from './sample.js';

export interface Spent extends CostFields {
  /** Active time, without pauses. */
  seconds: number;
}

export interface StageStats extends Spent {
  stage: string;
  runs: number;
  turns: number;
  /** The medians are over runs, each with its turns in this stage added up. */
  median_seconds: number | null;
  median_cost_usd: number | null;
}

/** One story that has ended, as a point in a trend. */
export interface Point extends Spent {
  id: string;
  title: string;
  pipeline: string;
  status: Status;
  ended_at: string;
  attempts: number;
  retries: number;
}

export interface Stats extends Spent {
  /** Counts stories, builds and task runs. The times and costs, in all and by stage, cover all of them. */
  runs: number;
  stories: {
    completed: number;
    /** How many completed stories needed only one attempt. */
    first_attempt: number;
    escalated: number;
    cancelled: number;
    /** Stories that are queued, running, paused, waiting or stopped by a batch's limit. The rates leave them out. */
    under_way: number;
    /** The medians are over the completed stories. */
    median_seconds: number | null;
    median_cost_usd: number | null;
  };
  /** A share from 0 to 1 of the stories that have ended, or null if none has. */
  pass_rate: number | null;
  first_attempt_rate: number | null;
  retries: { category: string; retries: number; stories: number }[];
  /** The reason codes of the escalated stories. */
  escalations: { code: string; stories: number }[];
  stages: StageStats[];
  /** Oldest first. */
  points: Point[];
}

interface Amount {
  ms: number;
  costUsd: number | null;
  costComplete: boolean;
  costEstimated?: boolean;
}

const ENDED: Status[] = ['completed', 'escalated', 'cancelled'];

const rounded = (value: number, digits: number): number => Math.round(value * 10 ** digits) / 10 ** digits;
const amountOf = (sample: Sample): Amount => ({ ...sample, ms: sample.activeMs });

function spentOn(amounts: Amount[]): Spent {
  const known = amounts.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    seconds: rounded(sum(amounts.map(({ ms }) => ms)) / 1000, 1),
    cost_usd: known.length === 0 && amounts.length > 0 ? null : rounded(sum(known), 6),
    cost_complete: amounts.every(({ costComplete }) => costComplete),
    cost_estimated: amounts.some(({ costEstimated }) => costEstimated),
  };
}

function mediansOf(amounts: Amount[]): Pick<StageStats, 'median_seconds' | 'median_cost_usd'> {
  const ms = median(amounts.map(({ ms }) => ms));
  const usd = median(amounts.flatMap(({ costUsd, costComplete }) => (costComplete ? (costUsd ?? []) : [])));
  return { median_seconds: ms && rounded(ms / 1000, 1), median_cost_usd: usd && rounded(usd, 6) };
}

function pointOf(sample: Sample): Point {
  const { id, title, pipeline, status, endedAt, attempts, retries } = sample;
  const ended_at = new Date(endedAt).toISOString();
  return { id, title, pipeline, status, ended_at, attempts, retries: retries.length, ...spentOn([amountOf(sample)]) };
}

export function statsOf(samples: Sample[]): Stats {
  const stories = samples.filter(({ kind }) => kind === 'story');
  const ended = stories.filter(({ status, code }) => ENDED.includes(status) && !isLimit(code ?? undefined));
  const [completed = [], escalated = [], cancelled = []] = ENDED.map((wanted) =>
    ended.filter(({ status }) => status === wanted),
  );
  const first = completed.filter(({ attempts }) => attempts <= 1);
  const rate = (some: Sample[]): number | null => (ended.length > 0 ? rounded(some.length / ended.length, 4) : null);
  const retries = stories.flatMap((story) => story.retries.map((category) => ({ category, story })));
  const stages = samples.flatMap((sample) => sample.stages);
  return {
    runs: samples.length,
    ...spentOn(samples.map(amountOf)),
    stories: {
      completed: completed.length,
      first_attempt: first.length,
      escalated: escalated.length,
      cancelled: cancelled.length,
      under_way: stories.length - ended.length,
      ...mediansOf(completed.map(amountOf)),
    },
    pass_rate: rate(completed),
    first_attempt_rate: rate(first),
    retries: groupsOf(retries, ({ category }) => category)
      .map(([category, all]) => ({ category, retries: all.length, stories: new Set(all.map((one) => one.story)).size }))
      .sort((a, b) => b.retries - a.retries),
    escalations: groupsOf(escalated, ({ code }) => code ?? 'unknown')
      .map(([code, all]) => ({ code, stories: all.length }))
      .sort((a, b) => b.stories - a.stories),
    stages: groupsOf(stages, ({ stage }) => stage).map(([stage, all]) => ({
      stage,
      runs: all.length,
      turns: sum(all.map(({ turns }) => turns)),
      ...spentOn(all),
      ...mediansOf(all),
    })),
    points: ended.map(pointOf),
  };
}
