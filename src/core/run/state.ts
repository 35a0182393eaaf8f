import type { z } from 'zod';
import type { Limit } from '../batch/batch.js';
import type { PassKind } from '../findings/repair.js';
import type { Choice, Ruling } from '../findings/schema.js';
import type { Issue, Notes } from '../outputs.js';
import type { Tokens } from '../tokens.js';
import type { Taker, TurnEnding } from '../turn.js';
import type { stateSchema } from './schema.js';

export interface TurnWork {
  kind: 'turn';
  stage: string;
  /** Set when this turn goes on with an earlier one's conversation, and so with its outputs folder. */
  resumes?: { conversation: string; outputsOf: number; countedUsd: number; by?: Taker };
  /** What this turn has cost before an interruption, against its dollar cap. */
  spentUsd?: number;
  /** Why the stage runs again, as the agent is told. */
  situation?: string;
  /** Which of an errand's tasks it is. */
  task?: number;
}

export type Work =
  | { kind: 'prepare' }
  | { kind: 'baseline' }
  | TurnWork
  /** Deals with a stage's stray edits. `then` is the position in the pipeline to go on from, if not the next.
   * `undoAll` does not ask whether the work depends on them. */
  | { kind: 'confine'; stage: string; notes: Notes; then?: number; undoAll?: true }
  /** Puts edits that were undone back into the worktree, as it is or as it was at `onto`. */
  | { kind: 'put-back'; onto?: string; edits: { tree: string; paths: string[] }[] }
  /** Lays a completed story over its new base; `back` puts it as it was delivered. */
  | { kind: 'move'; back?: 'aborted' | 'emptied' }
  | { kind: 'candidate' }
  | { kind: 'gates' }
  | { kind: 'check' }
  | { kind: 'start-over' }
  | { kind: 'close-sprint'; isLast?: boolean }
  | { kind: 'file' }
  | { kind: 'deliver' }
  | { kind: 'finish' }
  | { kind: 'save' };

/** `id` is never used twice in a run. It names the step's folder, and so its jobs. */
export type Step<W extends Work = Work> = W & { id: number };
export type StepOf<K extends Work['kind']> = Step<Extract<Work, { kind: K }>>;

export type PauseCode = 'capacity' | 'throttle' | 'reserve' | 'overage' | 'paused';
export type QueueCode = 'slot' | 'dependency' | 'dependency_stopped';
export type EscalationCode =
  | 'red_baseline'
  | 'setup_failed'
  | 'blocked'
  | 'unfinishable'
  | 'dispute'
  | 'max_retries'
  | 'max_reruns'
  | 'max_attempts'
  | 'build_failed'
  | 'scope'
  | 'environment'
  | 'credit'
  | 'login'
  | 'model'
  | 'guard'
  | 'watcher'
  | 'max_run_seconds'
  | 'max_run_cost_usd'
  | 'max_turn_cost_usd'
  | Limit['code']
  | 'dependency_missing'
  | 'dependency_conflict'
  | 'branch_checked_out'
  | 'branch_moved'
  | 'story_changed'
  | 'conflict'
  | 'reset'
  | 'broken';

export interface Hold {
  status: 'queued' | 'paused' | 'waiting' | 'escalated' | 'cancelled';
  code: QueueCode | PauseCode | 'approval' | 'contract' | EscalationCode | 'cancelled';
  message: string;
  /** Evidence, and what the person can do. */
  details?: string[];
  /** YAML to paste into the story. */
  cure?: string;
  /** When the run goes on by itself, in epoch ms. */
  until?: number;
  /** Running jobs are stopped, not awaited. */
  urgent?: boolean;
  /** The work has been saved for this hold. */
  saved?: boolean;
}

/** What the run may still use. A person's `resume` of a stopped run renews it; a pause or a crash does not. */
export interface Used {
  retries: number;
  reruns: Record<string, number>;
  passes: Record<PassKind, number>;
  handovers: number;
  widenings: number;
  activeMs: number;
  costUsd: number;
  /** What no subscription paid for; in a build, since its sprint began. */
  meteredUsd?: number;
}

export interface TurnRecord {
  step: number;
  stage: string;
  task?: number;
  attempt: number;
  ending: TurnEnding['kind'];
  /** The machine or the engine went down under it. */
  lost?: boolean;
  /** Its outputs were valid, and later stages may rely on them. */
  accepted: boolean;
  /** Why it died, or what was wrong with its outputs. */
  fault?: string;
  by?: Taker;
  costUsd: number | null;
  /** `costUsd` was worked out from the tokens. */
  estimated?: boolean;
  /** The calls that the agent's CLI denied although the guard had let them pass. */
  denied?: string[];
  tokens?: Tokens;
  activeMs: number;
}

/** Edits that a stage was not allowed to make, and what became of them. */
export interface StrayRecord {
  stage: string;
  attempt: number;
  paths: string[];
  outcome: 'undone' | 'kept' | 'handed-over' | 'referred' | 'put-back';
  reason: string;
  /** The snapshot that holds them. */
  tree: string;
  patch?: string;
  owner?: string;
}

/** One thing that an attempt or a pass must mend. Agents know it by its place in the list, from 1. */
export type Point = Issue & { finding?: string; gate?: true; ruling?: Ruling };

export interface WriterTurn {
  stage: string;
  strayed: boolean;
  notes: Notes;
}

/** What the adjudicator is to rule on: the first of a stage's disputes, or the last verdict. */
export type Hearing =
  | { about: 'points'; turn: WriterTurn; disputes: NonNullable<Notes['disputes']>; upheld: boolean }
  | { about: 'verdict' };

export interface RulingRecord extends Ruling {
  about: 'point' | 'verdict';
  attempt: number;
  /** The stage that disputed the point, or gave the verdict. */
  by: string;
  subject: string;
  objection?: string;
  finding?: string;
}

export interface PassRecord {
  kind: PassKind;
  attempt: number;
  stages: string[];
  findings: string[];
  /** The design choices that it makes. A later verdict may replace a finding's fix, and these still stand. */
  choices: { finding: string; choice: Choice }[];
  /** Why it was taken back. */
  undone?: string;
}

/** The pass under way, and what it takes to go back to the candidate that had passed. */
export interface CurrentPass {
  stages: string[];
  passed: Pick<RunState, 'tree' | 'candidate' | 'proof' | 'verdict' | 'covers'>;
  /** How many messages had been weighed, how many entries and turns there were, and which entries were mended. */
  heard: number;
  entries: number;
  turns: number;
  confirmed: string[];
}

export type RunState = z.infer<typeof stateSchema>;

export type NewRun = Pick<
  RunState,
  'id' | 'title' | 'nonce' | 'workflowId' | 'where' | 'plan' | 'allowRed' | 'branch' | 'baseRef' | 'base' | 'startedAt'
> &
  Partial<
    Pick<
      RunState,
      'kind' | 'build' | 'counter' | 'published' | 'tree' | 'dependencies' | 'line' | 'batch' | 'storyFile'
    >
  >;

export const nothingUsed = (): Used => ({
  retries: 0,
  reruns: {},
  passes: { correction: 0, repair: 0 },
  handovers: 0,
  widenings: 0,
  activeMs: 0,
  costUsd: 0,
});

export function initialState(run: NewRun): RunState {
  return {
    format: 2,
    kind: 'story',
    counter: 0,
    published: null,
    tree: null,
    ...run,
    updatedAt: run.startedAt,
    revision: 0,
    requests: [],
    steps: [],
    queue: [],
    hold: null,
    completed: false,
    stage: null,
    attempt: 1,
    firstBase: run.base,
    parent: run.base,
    delivered: null,
    stageStart: null,
    baselined: false,
    candidate: null,
    covers: [],
    proof: null,
    verdict: null,
    guidance: null,
    retries: [],
    strays: [],
    widenings: [],
    ledger: [],
    refusals: [],
    pass: null,
    passes: [],
    hearing: null,
    rulings: [],
    missed: [],
    groupMs: 0,
    messages: [],
    heard: 0,
    weighed: 0,
    used: nothingUsed(),
    turns: [],
    activeMs: 0,
    throttle: null,
    insist: false,
    waivedUntil: 0,
  };
}
