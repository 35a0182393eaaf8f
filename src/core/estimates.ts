// What a run usually takes in this project. Each figure is a median of active time or cost, over the latest runs.
import type { RunState, Step } from './run/state.js';
import { median, sum, type Sample, type TimedCommand } from './sample.js';
import { formatCost, plural } from './text.js';

/** With fewer runs than this behind it, a figure is not given. */
const MIN_SAMPLES = 3;
/** Older runs are left out, so that the figures follow a project that grows. */
export const MAX_SAMPLES = 50;

export interface Figure {
  ms: number;
  /** Null when too few of the runs reported their whole cost. */
  costUsd: number | null;
}

export interface Forecast extends Figure {
  /** For a story that needs a retry. */
  withRetryMs: number | null;
  /** How many of `Usual.stories` needed one. */
  retried: number;
}

/** Worked out once, when a run starts, and kept in its state. */
export interface Usual {
  pipeline: string;
  /** How many completed stories of that pipeline the forecast rests on. */
  stories: number;
  forecast: Forecast | null;
  /** One turn, by stage. */
  turns: Record<string, Figure>;
  /** In milliseconds. */
  commands: Partial<Record<TimedCommand, number>>;
  /** The stages of one attempt, in order. */
  way: Way;
}

export interface Way {
  writers: string[];
  /** Those that read the candidate. */
  readers: string[];
}

function usually(values: number[]): number | null {
  return values.length < MIN_SAMPLES ? null : median(values.slice(-MAX_SAMPLES));
}

function figureOf(amounts: { ms: number; costUsd: number | null; costComplete: boolean }[]): Figure | null {
  const ms = usually(amounts.map(({ ms }) => ms));
  const costUsd = usually(amounts.flatMap(({ costUsd, costComplete }) => (costComplete ? (costUsd ?? []) : [])));
  return ms === null ? null : { ms: Math.round(ms), costUsd };
}

function forecastOf(stories: Sample[]): Forecast | null {
  const amounts = (samples: Sample[]): Figure | null => figureOf(samples.map((one) => ({ ...one, ms: one.activeMs })));
  const retried = stories.filter(({ attempts }) => attempts > 1);
  const straight = amounts(stories.filter(({ attempts }) => attempts <= 1));
  const figure = straight ?? amounts(stories);
  return figure && { ...figure, withRetryMs: (straight && amounts(retried)?.ms) ?? null, retried: retried.length };
}

/** `samples` are oldest first. A stage's figure comes from its own pipeline; the suite and the setup are the project's. */
export function usualOf(samples: Sample[], pipeline: string, way: Way = { writers: [], readers: [] }): Usual {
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
    usually(samples.flatMap(({ commands: { [name]: own } }) => (own?.runs ? own.ms / own.runs : []))) ?? undefined;
  return {
    pipeline,
    stories: stories.length,
    forecast: forecastOf(stories),
    turns: Object.fromEntries(turns),
    commands: { suite: command('suite'), setup: command('setup') },
    way,
  };
}

/** The usual time and cost of one turn of a stage, where enough is known. */
export const usualTurn = ({ usual }: Pick<RunState, 'usual'>, stage: string): Figure | undefined =>
  usual && Object.hasOwn(usual.turns, stage) ? usual.turns[stage] : undefined;

/** No more exact than an estimate is. */
export function roughly(ms: number): string {
  const [seconds, minutes] = [Math.max(Math.round(ms / 1000), 1), Math.round(ms / 60_000)];
  if (seconds < 90) return `${seconds} s`;
  return minutes < 120
    ? `${minutes} min`
    : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export const withUsual = (text: string, ms: number | undefined): string =>
  ms === undefined ? text : `${text} (usually ${roughly(ms)})`;

function shareOf(retried: number, stories: number): [who: string, needs: string] {
  if (retried === stories) return ['every story', 'needs'];
  if (retried * 2 <= stories) return [`1 story in ${Math.round(stories / retried)}`, 'needs'];
  return [`${retried} stories in ${stories}`, 'need'];
}

export function describeForecast({ forecast, stories, pipeline }: Usual): string {
  if (!forecast)
    return `No estimate yet: one takes ${MIN_SAMPLES} completed stories on the ${pipeline} pipeline, and this project has ${stories || 'none'}.`;
  const { ms, withRetryMs, retried, costUsd } = forecast;
  const [who, needs] = shareOf(retried, stories);
  const retry =
    withRetryMs === null
      ? `; ${who} ${needs} a retry`
      : `; ${roughly(withRetryMs)} with a retry, which ${who} ${needs}`;
  const cost = costUsd === null ? '' : ` It costs about ${formatCost(costUsd)}.`;
  return `Usually ${roughly(ms)}${retried > 0 ? retry : ''}.${cost} (From ${plural(stories, 'story', 'stories')} here.)`;
}

/** Stands among the stages' names, none of which has a space. */
const GATES = 'the gates';

function partOf(step: Step): string | undefined {
  if (step.kind === 'turn') return step.stage;
  return step.kind === 'candidate' || step.kind === 'gates' ? GATES : undefined;
}

/**
 * The active time that a story still needs if its current attempt passes, or null when that cannot be told. `inStepMs`
 * is how long its running step has taken. A step that is late counts as about to end.
 */
export function timeLeft(state: RunState, inStepMs = 0): number | null {
  const { usual } = state;
  if (!usual?.forecast || state.completed || state.kind !== 'story' || state.hold?.status === 'cancelled') return null;
  const { writers, readers } = usual.way;
  const turnMs = (stage: string): number => usualTurn(state, stage)?.ms ?? 0;
  // All that is no turn: the setup and the baseline at the start, and the gates of each attempt.
  const rest = Math.max(usual.forecast.ms - sum([...writers, ...readers].map(turnMs)), 0);
  const openingMs = Math.min((usual.commands.setup ?? 0) * 2 + (usual.commands.suite ?? 0), rest / 2);
  const msOf = (part: string): number => (part === GATES ? rest - openingMs : turnMs(part));

  const parts = [...writers, GATES, ...readers];
  const place = (step: Step): number =>
    step.kind === 'confine' ? parts.indexOf(step.stage) + 1 : parts.indexOf(partOf(step) ?? '');
  const places = [...state.steps, ...state.queue.flat()].map(place).filter((at) => at >= 0);
  const isAtStart = state.turns.length === 0;
  const ahead = parts.slice(Math.min(...places, isAtStart ? 0 : Infinity)).map(msOf);
  const running = state.steps.flatMap((step) => partOf(step) ?? []).map(msOf);
  const opening = state.baselined ? 0 : openingMs;
  return Math.round(opening + sum(ahead) - Math.min(inStepMs, Math.max(opening, ...running)));
}
