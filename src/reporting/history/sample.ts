// A sample is what estimates and statistics keep of one run. It is validated, since it may come from a report that
// anyone can edit.
import { TIMED_COMMANDS, type CommandTimes } from '../../platform/jobs/timed-commands.js';
import { costOf } from '../../run/state/cost.js';
import { STATE_FORMAT } from '../../run/state/format.js';
import type { RunState } from '../../run/state/state.js';
import { holdOf, statusOf, type Status } from '../../run/state/status.js';
import { upgradeState } from '../../run/state/upgrade.js';
import type { Report } from '../report/schema.js';

export interface StageSample {
  stage: string;
  turns: number;
  /** How many turns ran to their end. A turn that a pause split in two counts once. */
  finished: number;
  ms: number;
  costUsd: number | null;
  costComplete: boolean;
  costEstimated?: boolean;
}

export interface Sample {
  id: string;
  title: string;
  kind: RunState['kind'];
  pipeline: string;
  status: Status;
  /** The reason code, if the run is on hold. */
  code: string | null;
  startedAt: number;
  /** When the run completed, or when its state last changed. */
  endedAt: number;
  activeMs: number;
  costUsd: number | null;
  costComplete: boolean;
  costEstimated?: boolean;
  attempts: number;
  /** The category of each retry. */
  retries: string[];
  stages: StageSample[];
  commands: CommandTimes;
}

const UNKNOWN_CATEGORY = 'unknown';

export function sampleOfState(state: RunState): Sample | undefined {
  const stages = [...new Set(state.turns.map(({ stage }) => stage))].map((stage): StageSample => {
    const turns = state.turns.filter((turn) => turn.stage === stage);
    const { usd, complete, estimated } = costOf(turns);
    const finished = turns.filter(({ ending }) => ending === 'finished').length;
    const ms = turns.reduce((sum, { activeMs }) => sum + activeMs, 0);
    return { stage, turns: turns.length, finished, ms, costUsd: usd, costComplete: complete, costEstimated: estimated };
  });
  const { usd, complete, estimated } = costOf(state.turns);
  return ifValid({
    id: state.id,
    title: state.title,
    kind: state.kind,
    pipeline: state.usual?.pipeline ?? state.kind,
    status: statusOf(state),
    code: holdOf(state)?.code ?? null,
    startedAt: state.startedAt,
    endedAt: state.updatedAt,
    activeMs: state.activeMs,
    costUsd: usd,
    costComplete: complete,
    costEstimated: estimated,
    attempts: state.attempt,
    retries: state.retries.map(({ category }) => category ?? UNKNOWN_CATEGORY),
    stages,
    commands: state.commands ?? {},
  });
}

function sampleOfReport(report: Report): Sample | undefined {
  const commands = (report.commands ?? []).filter(({ command }) => TIMED_COMMANDS.includes(command));
  return ifValid({
    id: report.id,
    title: report.title,
    kind: 'story',
    pipeline: report.pipeline,
    status: 'completed',
    code: null,
    startedAt: Date.parse(report.started_at),
    endedAt: Date.parse(report.finished_at),
    activeMs: millisecondsOf(report.seconds),
    costUsd: report.cost_usd,
    costComplete: report.cost_complete === true,
    costEstimated: report.cost_estimated || undefined,
    attempts: report.attempts,
    retries: report.retries.map(({ category }) => category ?? UNKNOWN_CATEGORY),
    stages: report.stages.map(({ stage, turns, finished_turns, seconds, cost_usd, cost_complete, cost_estimated }) => ({
      stage,
      turns,
      finished: finished_turns ?? turns,
      ms: millisecondsOf(seconds),
      costUsd: cost_usd,
      costComplete: cost_complete === true,
      costEstimated: cost_estimated || undefined,
    })),
    commands: Object.fromEntries(
      commands.map(({ command, runs, seconds }) => [command, { runs, ms: millisecondsOf(seconds) }]),
    ),
  });
}

/** Takes the text of a `state.json` or a `report.json`. Returns undefined if it is damaged or in a newer format. */
export function sampleOf(text: string): Sample | undefined {
  try {
    const value = JSON.parse(text) as RunState | Report;
    if ('workflowId' in value) return value.format <= STATE_FORMAT ? sampleOfState(upgradeState(value)) : undefined;
    return value.format === 1 ? sampleOfReport(value) : undefined;
  } catch {
    return undefined;
  }
}

const millisecondsOf = (seconds: unknown): number => (typeof seconds === 'number' ? Math.round(seconds * 1000) : NaN);

/** The latest time that a Date can hold. */
const LARGEST = 8.64e15;
const isAmount = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value <= LARGEST;

function ifValid(sample: Sample): Sample | undefined {
  const { id, title, pipeline, retries, stages, commands, startedAt, endedAt, activeMs, attempts, costUsd } = sample;
  const texts = [id, title, pipeline, ...retries, ...stages.map(({ stage }) => stage)];
  const amounts = [
    ...[startedAt, endedAt, activeMs, attempts, costUsd === null ? 0 : costUsd],
    ...stages.flatMap((one) => [one.turns, one.finished, one.ms, one.costUsd === null ? 0 : one.costUsd]),
    ...Object.values(commands).flatMap(({ runs, ms }) => [runs, ms]),
  ];
  return texts.every((text) => typeof text === 'string') && amounts.every(isAmount) ? sample : undefined;
}

/**
 * Keeps the latest copy of each run, and sorts oldest first. One run can be found in the home, in its record, on its
 * branch and on the base. Its start time tells it from a colleague's run of the same story.
 */
export function eachOnce<T extends { sample: Sample }>(copies: T[]): T[] {
  const runs = new Map<string, T>();
  for (const copy of copies) {
    const key = `${copy.sample.startedAt} ${copy.sample.id}`;
    if (copy.sample.endedAt > (runs.get(key)?.sample.endedAt ?? -1)) runs.set(key, copy);
  }
  return [...runs.values()].sort((a, b) => a.sample.endedAt - b.sample.endedAt);
}
