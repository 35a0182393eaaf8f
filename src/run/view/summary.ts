// What Temporal may show of a run. Any client can read that, so it holds no path and nothing that an agent wrote.
import { paragraphs } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { clip, oneLine } from '../../platform/text.js';
import type { Answer } from '../handle/remote-requests.js';
import { sprintOf, type Phase } from '../state/build.js';
import type { StepEvent } from '../state/events.js';
import type { Hold } from '../state/hold.js';
import { needsPerson, nextCommand } from '../state/needs.js';
import type { RunState } from '../state/state.js';
import { adviceFor, costFields, costOf, describeCost, holdOf, stageOf, statusOf, type Cost, type CostFields, type Status } from '../state/status.js';
import type { Step } from '../state/steps.js';
import { timeLeft } from './estimates.js';
import type { LogLine } from './log-line.js';

/** The value of `status ID --json`, less what is private. */
export interface Summary extends CostFields {
  id: string;
  title: string;
  status: Status;
  stage: string | null;
  attempt: number;
  /** For a build. */
  phase?: Phase;
  sprint?: number | null;
  /** Null for a run that only reads. */
  branch: string | null;
  commit: string | null;
  reason: { code: string } | null;
  resumes_at: string | null;
  needs_person: boolean;
  next_command: string;
  /** An estimate of the active time still needed. */
  seconds_left: number | null;
  workflow_id: string;
}

export function summaryOf(state: RunState, inStepMs?: number): Summary {
  const hold = holdOf(state);
  const left = timeLeft(state, inStepMs);
  return {
    id: state.id,
    title: state.title,
    status: statusOf(state),
    stage: stageOf(state),
    attempt: state.attempt,
    ...(state.build && { phase: state.build.phase, sprint: sprintOf(state.build)?.number ?? null }),
    branch: state.kind === 'task' ? null : state.branch,
    commit: state.published,
    reason: hold && { code: hold.code },
    resumes_at: hold?.until ? new Date(hold.until).toISOString() : null,
    needs_person: needsPerson(state),
    next_command: nextCommand(state),
    seconds_left: left === null ? null : Math.round(left / 1000),
    ...costFields(costOf(state.turns)),
    workflow_id: state.workflowId,
  };
}

export interface News extends Pick<LogLine, 'event' | 'message' | 'tone'> {
  key: string;
  time: string;
}

/**
 * The summary as the workflow's memo has it, with what a command needs to follow and control the run. Any machine can
 * read it with no worker. It is for showing only.
 */
export interface Posted extends Summary {
  format: 1;
  reason: { code: string; message: string; details?: string; cure?: string } | null;
  baseRef: string | null;
  /** The state's. A request's answer names the one that reflects it. */
  revision?: number;
  updatedAt?: number;
  /** What is left once the running steps have used up their usual time. */
  leastSecondsLeft?: number | null;
  steps: Step['kind'][];
  /** A hold has been asked for, and a step still runs. Only a plain `pause` lets it take its time. */
  stopping?: 'now' | 'after-step';
  answers?: Answer[];
  /** The rest is for a run in the pool. */
  host?: string;
  /** The dependencies that it waits for. */
  needs?: string[];
  /** The end of its log. */
  news?: News[];
  /** The longest pause that a follower sits through. */
  patienceMs?: number;
}

/** Of a run in the pool it tells all, since whoever can read the repository can read that in the checkpoint too. */
function reasonOf({ id, pool }: RunState, { code, message, details, cure }: Hold): Posted['reason'] {
  if (!pool)
    return { code, message: `The reason is ${code}. On its own machine, \`storyrun status ${id}\` has the details.` };
  return {
    code,
    message: clip(message, 1000),
    details: details && clip(details.join('\n'), 2000),
    cure: cure && clip(cure, 1000),
  };
}

export function postOf(state: RunState): Posted {
  const { title, baseRef, revision, updatedAt, steps, hold, pool } = state;
  const isAfterStep = hold?.status === 'paused' && !hold.urgent;
  return {
    ...summaryOf(state),
    ...{ format: 1, title: oneLine(title, 100), baseRef, revision, updatedAt, host: pool?.host },
    reason: hold && steps.length === 0 ? reasonOf(state, hold) : null,
    leastSecondsLeft: summaryOf(state, Infinity).seconds_left,
    steps: steps.map(({ kind }) => kind),
    stopping: hold && steps.length > 0 ? (isAfterStep ? 'after-step' : 'now') : undefined,
  };
}

/** The memo changes only between steps, so the time since then is taken off here. */
export function secondsLeftAt(
  { seconds_left, leastSecondsLeft, updatedAt, steps }: Posted,
  now: number,
): number | null {
  if (seconds_left === null || steps.length === 0) return seconds_left;
  const inStep = Math.max(now - (updatedAt ?? Infinity), 0) / 1000;
  return Math.max(Math.round(seconds_left - inStep), leastSecondsLeft ?? 0);
}

/** For a run that has no state at hand: one that waits for a worker, or was ended without one. */
export function reposted(before: Posted, change: Partial<Posted>): Posted {
  const { id, status, resumes_at } = { ...before, ...change };
  const needs_person = status === 'escalated' || status === 'waiting' || (status === 'paused' && !resumes_at);
  const next_command = `storyrun ${status === 'waiting' ? 'approve' : needs_person ? 'resume' : 'wait'} ${id}`;
  return { ...before, needs_person, next_command, seconds_left: null, steps: [], stopping: undefined, ...change };
}

/** A story in the pool that no worker has answered for. */
export function unstarted(workflowId: string): Posted {
  const id = workflowId.split('/')[1] ?? workflowId;
  return {
    ...{ format: 1, id, workflow_id: workflowId, title: '', status: 'queued', stage: null, attempt: 1, steps: [] },
    ...{ branch: null, baseRef: null, commit: null, resumes_at: null, seconds_left: null, needs_person: false },
    ...costFields({ usd: 0, complete: true }),
    reason: { code: 'no_worker', message: 'No worker that serves this repository has answered yet.' },
    next_command: `storyrun wait ${id}`,
  };
}

/** What 0.1.0 put in a memo. */
type Glance = Omit<Partial<Posted>, 'stopping'> & { until?: number | null; cost?: Cost; stopping?: boolean };

export function postedIn({ workflowId, memo }: { workflowId: string; memo?: object }): Posted | undefined {
  const { summary, glance } = (memo ?? {}) as { summary?: Posted; glance?: Glance };
  if (summary || !glance) return summary;
  const { until, cost, stopping, ...same } = glance;
  return reposted(unstarted(workflowId), {
    ...same,
    ...(cost && costFields(cost)),
    resumes_at: until ? new Date(until).toJSON() : null,
    stopping: stopping ? 'now' : undefined,
  });
}

/** Markdown for the Temporal UI, which shows only the first few paragraphs without scrolling. */
export function detailsOf(state: RunState): string {
  const { id, status, stage, attempt, phase, sprint, branch, resumes_at } = summaryOf(state);
  const hold = holdOf(state);
  const goesOn = resumes_at ? `Goes on at ${resumes_at.replace('T', ' ').slice(0, 19)} UTC. ` : '';
  const wakes = status === 'paused' && !isForSaving(hold?.code) ? ' A `resume` signal wakes it now.' : '';
  const where = { ...state.where, worktree: 'its worktree', record: 'its record' };
  return paragraphs(
    `**${status}**${stage ? ` at ${stage}` : ''}, attempt ${attempt}, cost ${describeCost(costOf(state.turns))}`,
    hold && `Reason: ${code(hold.code)}. ${goesOn}${code(`storyrun status ${id}`)} has the details.`,
    hold && `${inline(adviceFor({ ...state, where }, hold))}${wakes}`,
    branch && `Branch ${code(branch)}`,
    phase && `Phase: ${phase}${sprint ? `, in sprint ${sprint}` : ''}`,
  );
}

/** A pause that saves the person money or capacity. Only their own `resume` may waive it. */
export const isForSaving = (pause: string | undefined): boolean => pause === 'reserve' || pause === 'overage';

/** How a step ended, as its activity's result shows it. */
export function outcomeSummary(event: StepEvent): Record<string, unknown> {
  switch (event.type) {
    case 'turn-ended': {
      const { report, outputs, changes } = event;
      const { verdict, inspection, ruling } = outputs?.kind === 'valid' ? outputs : {};
      const ending = outputs && outputs.kind !== 'valid' ? outputs.kind : report.ending.kind;
      return {
        outcome: verdict?.status ?? ruling?.ruling ?? ending,
        category: verdict?.status === 'failed' ? verdict.category : undefined,
        findings: (inspection ?? verdict)?.findings?.length,
        files_changed: changes.length || undefined,
        cost_usd: report.costUsd,
      };
    }
    case 'gated':
    case 'checked': {
      const { gates } = event.proof;
      const worst = ['red', 'unproven'].find((wanted) => gates.some(({ status }) => status === wanted));
      return { outcome: worst ?? 'green', gates: Object.fromEntries(gates.map(({ gate, status }) => [gate, status])) };
    }
    case 'baselined':
      return { outcome: event.baseline.status };
    case 'prepared':
      return { outcome: event.setup ? 'setup-failed' : 'prepared', base: event.base };
    case 'candidate-made':
      return { outcome: event.type, commit: event.candidate.commit };
    case 'delivered':
    case 'sprint-closed':
      return { outcome: event.type, commit: event.commit };
    case 'held-back':
      return { outcome: event.type, reason: event.code, until: new Date(event.until).toISOString() };
    case 'not-delivered':
      return { outcome: event.type, reason: event.because };
    default:
      return { outcome: event.type };
  }
}
