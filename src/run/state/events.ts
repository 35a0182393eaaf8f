import type { PauseCode } from '../../agents/accounts/capacity.js';
import type { CheckResult } from '../../agents/outputs/build.js';
import type { TurnOutputs } from '../../agents/outputs/check.js';
import type { TurnAgent, TurnReport } from '../../agents/turn-report.js';
import type { Baseline, Proof } from '../../gates/proof.js';
import type { Change } from '../../platform/git/change.js';
import type { TimedCommand } from '../../platform/jobs/timed-commands.js';
import type { Dependency } from '../../project/stories/graph.js';
import type { Limit } from '../limits/batch.js';
import type { EscalationCode, QueueCode } from './hold.js';
import type { Move, Round, StrayRecord } from './records.js';
import type { CheckFailure } from './stage-checks.js';
import type { RunState } from './state.js';
import type { Usual } from './usual.js';

/** What only a person may ask for. It arrives as an Update that the home's owner or a holder of the pool's key made. */
export type Request =
  /** `rework` says that the story itself changed, not just its scope or waivers. `changes` are for the log. */
  | {
      type: 'resume';
      plan: string;
      changes: string[];
      rework: boolean;
      onlySpending?: boolean;
      stage?: string;
      allowRed?: boolean;
      skip?: boolean;
      /** The batch whose limits are to bind the run, or null for none. */
      batch?: string | null;
    }
  | { type: 'approve'; changes?: string }
  | { type: 'reopen'; plan: string; note: string; stage?: string; rework?: boolean; round?: Round }
  | { type: 'refresh'; plan: string; baseRef: string; round?: Round }
  | { type: 'abort-refresh' }
  /** Puts the run under a batch's limits, or under none. */
  | { type: 'bind'; batch: string | null }
  | { type: 'steer'; text: string }
  | { type: 'pause'; now: boolean }
  | { type: 'cancel' };

/** What anyone who reaches the Temporal server can ask for. */
export type Signal =
  | { type: 'wake' }
  | { type: 'capacity-back' }
  | { type: 'time-up' }
  | { type: 'pause'; now: boolean }
  | { type: 'cancel' };

/** What the project's queue decides for a run that waits. */
export type QueueDecision =
  { type: 'admitted' } | { type: 'kept-waiting'; code: QueueCode; message: string } | ({ type: 'over-limit' } & Limit);

export interface TurnEnded {
  type: 'turn-ended';
  report: TurnReport;
  by?: TurnAgent;
  tree: string;
  /** What the stage has changed so far, and whether any of it was not its to change. */
  changes: Change[];
  strayed: boolean;
  /** The edits of a stage that may only read, which are undone at once. */
  undone?: StrayRecord[];
  /** Present when the turn finished. */
  outputs?: TurnOutputs;
  /** For a stage that only reads: the paths that the undelivered work changes, and the precedents cited that exist. */
  touched?: string[];
  precedents?: string[];
  /** How many of the person's messages it was given. */
  heard: number;
  /** When the account can next be tried, for a turn that found it out of capacity. */
  retryAt?: number;
}

export interface Prepared {
  type: 'prepared';
  base: string;
  dependencies?: Dependency[];
  tree: string;
  stageStart: string | null;
  /** The snapshots of the second worktree, if a person's edits have changed them. */
  beside?: { start: string; tree: string };
  /** Paths that a person changed, in the worktree or on the branch. */
  edited: string[];
  /** The branch's tip, and whether it holds commits that the run did not make. */
  tip: string | null;
  moved: boolean;
  setup: Baseline | null;
}

export interface Joined {
  type: 'joined';
  tree: string;
  /** Whether any of the edits that were joined was not the stage's to make. */
  strayed: boolean;
  /** The edits that could not be joined, since the worktree's files had changed in the same lines. */
  strays: StrayRecord[];
}

export interface Moved {
  type: 'moved';
  move: Move;
  parent: string;
  dependencies?: RunState['dependencies'];
  /** The conflicts that nobody has resolved yet. */
  unresolved: string[];
  /** Paths that a person's commits change. */
  edited: string[];
  /** The files that had passed. */
  testedTree: string | null;
}

export interface Checked {
  type: 'checked';
  proof: Proof;
  checks: CheckResult[];
}

export interface SprintClosed {
  type: 'sprint-closed';
  commit: string;
  tree: string;
  isLast?: boolean;
}

/** How a step ended. */
export type Outcome =
  | Prepared
  | { type: 'baselined'; baseline: Baseline }
  | TurnEnded
  /** The turn did not start, because of what is known about its account. */
  | { type: 'held-back'; code: PauseCode; message: string; until: number }
  | { type: 'confined'; tree: string; strays: StrayRecord[] }
  | Joined
  | { type: 'stage-checked'; failures: CheckFailure[] }
  | { type: 'put-back'; tree: string }
  | Moved
  | { type: 'not-moved'; problem?: string }
  | { type: 'moved-back'; why: string }
  /** `markers` lists the conflict markers that are left after a refresh. */
  | { type: 'candidate-made'; candidate: NonNullable<RunState['candidate']>; tree: string; markers?: string[] }
  | { type: 'gated'; proof: Proof }
  | Checked
  | { type: 'started-over'; tree: string }
  | SprintClosed
  /** The key of each finding's brief. */
  | { type: 'filed'; briefs: Record<string, string> }
  | { type: 'finished' }
  | { type: 'delivered'; commit: string; tree: string }
  | { type: 'not-delivered'; because: 'checked-out' | 'moved'; branch: string }
  | { type: 'saved'; tree: string | null; published: string | null; problem?: string }
  /** A person's pause, cancel or steer came first. */
  | { type: 'interrupted' }
  | { type: 'broke'; code: EscalationCode; message: string; details?: string[] };

export type StepEvent = Outcome & { step: number; activeMs: number; timed?: { command: TimedCommand; ms: number }[] };

/** What the project's history tells a run that starts. `expired` counts the reports that `prune` would delete. */
export interface Past {
  usual: Usual;
  expired: number;
}

/** `request` is a request's id. A `refused` event only records that id. */
export type Control = ({ type: 'start' } | { type: 'refused' } | Request | Signal | QueueDecision) & {
  request?: string;
};
export type UntimedEvent = (StepEvent | Control) & { past?: Past };
export type RunEvent = UntimedEvent & { at: number };
