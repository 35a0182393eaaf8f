import { clip, oneLine } from '../../platform/text.js';
import type { Answer } from '../handle/remote-requests.js';
import { costFields, type Cost } from '../state/cost.js';
import type { Hold } from '../state/hold.js';
import type { RunState } from '../state/state.js';
import type { Step } from '../state/steps.js';
import type { LogLine } from './log-line.js';
import { summaryOf, type Summary } from './summary.js';

export interface RecentLine extends Pick<LogLine, 'event' | 'message' | 'tone'> {
  key: string;
  time: string;
}

/**
 * The summary as the workflow's memo has it, with what a command needs to follow and control the run. Any machine can
 * read it with no worker. It is for showing only.
 */
export interface RunMemo extends Summary {
  format: 1;
  reason: { code: string; message: string; details?: string; cure?: string } | null;
  baseRef: string | null;
  /** The state's revision. A request's answer names the one that reflects it. */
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
  /** The last lines of the run's log. */
  news?: RecentLine[];
  /** The longest pause that a command which follows the run waits for. */
  patienceMs?: number;
}

/** A pool run's whole reason is shown, since whoever can read the repository can read it in the checkpoint too. */
function reasonOf({ id, pool }: RunState, { code, message, details, cure }: Hold): RunMemo['reason'] {
  if (!pool)
    return { code, message: `The reason is ${code}. On its own machine, \`storyrun status ${id}\` has the details.` };
  return {
    code,
    message: clip(message, 1000),
    details: details && clip(details.join('\n'), 2000),
    cure: cure && clip(cure, 1000),
  };
}

export function memoOf(state: RunState): RunMemo {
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
  { seconds_left, leastSecondsLeft, updatedAt, steps }: RunMemo,
  now: number,
): number | null {
  if (seconds_left === null || steps.length === 0) return seconds_left;
  const inStep = Math.max(now - (updatedAt ?? Infinity), 0) / 1000;
  return Math.max(Math.round(seconds_left - inStep), leastSecondsLeft ?? 0);
}

/** Changes the summary of a run that has no state at hand: one that waits for a worker, or was ended without one. */
export function changedMemo(before: RunMemo, change: Partial<RunMemo>): RunMemo {
  const { id, status, resumes_at } = { ...before, ...change };
  const needs_person = status === 'escalated' || status === 'waiting' || (status === 'paused' && !resumes_at);
  const next_command = `storyrun ${status === 'waiting' ? 'approve' : needs_person ? 'resume' : 'wait'} ${id}`;
  return { ...before, needs_person, next_command, seconds_left: null, steps: [], stopping: undefined, ...change };
}

/** Returns the summary of a story in the pool that no worker has answered for. */
export function emptyMemo(workflowId: string): RunMemo {
  const id = workflowId.split('/')[1] ?? workflowId;
  return {
    ...{ format: 1, id, workflow_id: workflowId, title: '', status: 'queued', stage: null, attempt: 1, steps: [] },
    ...{ branch: null, baseRef: null, commit: null, resumes_at: null, seconds_left: null, needs_person: false },
    ...costFields({ usd: 0, complete: true }),
    reason: { code: 'no_worker', message: 'No worker that serves this repository has answered yet.' },
    next_command: `storyrun wait ${id}`,
  };
}

/** What 0.1.0 put in a memo, under the key `glance`. */
type MemoOfFormat1 = Omit<Partial<RunMemo>, 'stopping'> & { until?: number | null; cost?: Cost; stopping?: boolean };

export function memoIn({ workflowId, memo }: { workflowId: string; memo?: object }): RunMemo | undefined {
  const { summary, glance } = (memo ?? {}) as { summary?: RunMemo; glance?: MemoOfFormat1 };
  if (summary || !glance) return summary;
  const { until, cost, stopping, ...same } = glance;
  return changedMemo(emptyMemo(workflowId), {
    ...same,
    ...(cost && costFields(cost)),
    resumes_at: until ? new Date(until).toJSON() : null,
    stopping: stopping ? 'now' : undefined,
  });
}
