// What a run usually takes in this project. Each figure is a median of active time or cost, over the latest runs.
import { sum } from '../../platform/lists.js';
import { formatCost, plural, roughly } from '../../platform/text.js';
import { isBeside } from '../state/beside.js';
import type { RunState } from '../state/state.js';
import type { Step } from '../state/steps.js';
import type { Figure, Usual } from '../state/usual.js';

/** With fewer runs than this behind it, a figure is not given. */
export const MIN_SAMPLES = 3;

/** The usual time and cost of one turn of a stage, where enough is known. */
export const usualTurn = ({ usual }: Pick<RunState, 'usual'>, stage: string): Figure | undefined =>
  usual && Object.hasOwn(usual.turns, stage) ? usual.turns[stage] : undefined;

export const withUsual = (text: string, ms: number | undefined): string =>
  ms === undefined ? text : `${text} (usually ${roughly(ms)})`;

function shareOf(retried: number, stories: number): [who: string, needs: string] {
  if (retried === stories) return ['every story', 'needs'];
  if (retried * 2 <= stories) return [`1 story in ${Math.round(stories / retried)}`, 'needs'];
  return [`${retried} stories in ${stories}`, 'need'];
}

export function describeForecast({ forecast, stories, pipeline }: Usual): string {
  if (!forecast)
    return `No estimate of time and cost yet: that needs ${MIN_SAMPLES} completed stories with the pipeline "${pipeline}", and this project has ${stories || 'none'}.`;
  const { ms, withRetryMs, retried, costUsd } = forecast;
  const [who, needs] = shareOf(retried, stories);
  const retry =
    withRetryMs === null
      ? `; ${who} ${needs} a retry`
      : `; ${roughly(withRetryMs)} with a retry, which ${who} ${needs}`;
  const cost = costUsd === null ? '' : ` It costs about ${formatCost(costUsd)}.`;
  return `Usually ${roughly(ms)}${retried > 0 ? retry : ''}.${cost} (From ${plural(stories, 'story', 'stories')} here.)`;
}

/** This stands among the stages' names, none of which has a space. */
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
  const { writers, readers, together = [] } = usual.way;
  const wholeMs = (stage = ''): number => usualTurn(state, stage)?.ms ?? 0;
  // A stage that works beside another adds only the time by which it outlasts that one.
  const turnMs = (stage: string): number =>
    Math.max(wholeMs(stage) - wholeMs(together.find(([, second]) => second === stage)?.[0]), 0);
  // The rest is the engine's own time: the setup and the baseline at the start, and the gates of each attempt.
  const rest = Math.max(usual.forecast.ms - sum([...writers, ...readers].map(turnMs)), 0);
  const openingMs = Math.min((usual.commands.setup ?? 0) * 2 + (usual.commands.suite ?? 0), rest / 2);
  const msOf = (part: string): number => (part === GATES ? rest - openingMs : turnMs(part));

  const parts = [...writers, GATES, ...readers];
  const place = (step: Step): number =>
    step.kind === 'confine' || step.kind === 'join' ? parts.indexOf(step.stage) + 1 : parts.indexOf(partOf(step) ?? '');
  const places = [...state.steps, ...state.queue.flat()].map(place).filter((at) => at >= 0);
  const isAtStart = state.turns.length === 0;
  const ahead = parts.slice(Math.min(...places, isAtStart ? 0 : Infinity)).map(msOf);
  const running = state.steps.flatMap((step) => partOf(step) ?? []).map(msOf);
  const runningMs = state.steps.some(isBeside) ? sum(running) : Math.max(0, ...running);
  const opening = state.baselined ? 0 : openingMs;
  return Math.round(opening + sum(ahead) - Math.min(inStepMs, Math.max(opening, runningMs)));
}
