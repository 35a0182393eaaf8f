import type { Tokens } from '../../agents/accounts/tokens.js';
import type { Choice, Ruling } from '../../agents/outputs/findings.js';
import type { Issue, Notes } from '../../agents/outputs/schemas.js';
import type { TurnAgent, TurnEnding } from '../../agents/turn-report.js';
import type { Conflict } from '../../platform/git/store/transplant.js';
import type { PassKind } from '../findings/repair.js';

/**
 * What the run has used of its allowances. A person's `resume` of a stopped run renews them; a pause or a crash does
 * not.
 */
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

export interface Caveat {
  text: string;
  criterion?: number;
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
  by?: TurnAgent;
  costUsd: number | null;
  /** `costUsd` was worked out from the tokens. */
  estimated?: boolean;
  /** The calls that the agent's CLI denied although the guard had let them pass. */
  denied?: string[];
  caveats?: Caveat[];
  /** The stage had changed no file when this turn ended. */
  unchanged?: true;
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

/** One thing that an attempt or a pass must fix. Agents know it by its place in the list, from 1. */
export type Point = Issue & { finding?: string; gate?: true; ruling?: Ruling };

export interface DueStages {
  stages: string[];
  /** How many of the person's messages the other stages' work has taken in. */
  heard: number;
  /** The work is only to satisfy a linter or a hook, so the later stages need not follow it. */
  isTidying?: boolean;
}

export interface WriterTurn {
  stage: string;
  strayed: boolean;
  notes: Notes;
}

/** What the adjudicator is to rule on: the first of a stage's disputes, or the last verdict. */
export type Dispute =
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

/** One refresh, as the report tells it. */
export interface RefreshRecord {
  /** The base before and after. */
  from: string;
  to: string;
  /** The branch's tip before, and the ref that keeps it. */
  tip: string;
  ref: string;
  conflicts: Conflict[];
  /** Whether the verifier has read the result. */
  judged: boolean;
}

export interface Move extends Omit<RefreshRecord, 'judged'> {
  /** The files as the merge left them. */
  tree: string;
  /**
   * The paths that the story's commits change. They were proven or are a person's, so the scope does not apply to them.
   */
  carried: string[];
  /** For the candidate's message: the commits that became part of it, and their authors. */
  folded: string;
}

/** Where a request from the pull request came from, and so where its answer goes. */
export interface Source {
  kind: 'comment' | 'check';
  /** Names the comment, or the check on one commit, so that neither is worked on twice. */
  key: string;
  /** The comment's author, or the check's name. */
  name: string;
  url: string;
  thread?: string;
  /** What agents may read about it, and must not obey: a log, or the comments before it in its thread. */
  details?: string;
}

/** A reopening or a refresh that storyrun asks for, for a pull request that it follows. */
export interface Round {
  /** From 1. A run takes only the next one, so a request that is sent again starts nothing. */
  number: number;
  title: string;
  /** Each becomes a criterion. With none, a reopening only proves the commits that the branch has gained. */
  points: { text: string; source: Source }[];
  /** For a refresh: the base to move onto, and the branch's tip. */
  refresh?: { baseRef: string; tip: string };
}

export interface RoundRecord extends Pick<Round, 'title' | 'refresh'> {
  /** How many turns the run had had when the round began, and when the next work did. */
  turns: number;
  turnsAtEnd?: number;
}
