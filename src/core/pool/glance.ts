import type { Line } from '../run/narrate.js';
import type { Hold, RunState } from '../run/state.js';
import { costOf, holdOf, stageOf, statusOf, type Cost } from '../run/status.js';
import type { Status } from '../run/status.js';
import { clip, oneLine } from '../text.js';
import type { Answer } from './letter.js';

export interface News extends Pick<Line, 'event' | 'message' | 'tone'> {
  key: string;
  time: string;
}

/** A run as another machine sees it: in its workflow's memo, which can be read with no worker. For showing only. */
export interface Glance {
  format: 1;
  /** The state's. A request's answer names the one that reflects it. */
  revision?: number;
  title: string;
  status: Status;
  stage: string | null;
  attempt: number;
  branch: string | null;
  baseRef: string | null;
  commit: string | null;
  reason: { code: string; message: string; details?: string; cure?: string } | null;
  /** When a pause ends, in epoch ms. */
  until: number | null;
  cost: Cost;
  /** A pause or a cancellation has been asked for, and a step still runs. */
  stopping?: boolean;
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

/** Whoever can read the repository can read this in the run's checkpoint too. */
const inFull = ({ code, message, details, cure }: Hold): Glance['reason'] => ({
  code,
  message: clip(message, 1000),
  details: details && clip(details.join('\n'), 2000),
  cure: cure && clip(cure, 1000),
});

const elsewhere = ({ id }: RunState, { code }: Hold): string =>
  `The reason is ${code}. On its own machine, \`storyrun status ${id}\` has the details.`;

export function glanceOf(state: RunState): Glance {
  const hold = holdOf(state);
  return {
    format: 1,
    revision: state.revision,
    title: oneLine(state.title, 100),
    status: statusOf(state),
    stage: stageOf(state),
    attempt: state.attempt,
    branch: state.kind === 'errand' ? null : state.branch,
    baseRef: state.baseRef,
    commit: state.published,
    reason: hold && (state.pool ? inFull(hold) : { code: hold.code, message: elsewhere(state, hold) }),
    until: hold?.until ?? null,
    cost: costOf(state.turns),
    stopping: (!hold && state.hold !== null) || undefined,
    host: state.pool?.host,
  };
}
