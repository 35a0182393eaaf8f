// What the server tells the page. Both ship together, so this is no public format. Times are in epoch ms.
import type { Pattern } from '../agents/outputs/analysis.js';
import type { Issue } from '../agents/outputs/schemas.js';
import type { Usage } from '../agents/turn-report.js';
import type { Brief } from '../backlog/brief.js';
import type { ItemStatus } from '../backlog/delivery.js';
import type { AnsweredWarning } from '../build/documents.js';
import type { GateResult } from '../gates/proof.js';
import type { Report, Weight } from '../reporting/report/schema.js';
import type { Review } from '../reporting/review/review.js';
import type { NextStep } from '../run/branch/next-step.js';
import type { Sprint } from '../run/state/build.js';
import type { Cost } from '../run/state/cost.js';
import type { RunState } from '../run/state/state.js';
import type { Status } from '../run/state/status.js';
import type { JournalItem } from '../run/view/journal.js';
import type { Chapter } from '../run/view/timeline.js';

/** Parsed Markdown: text, and elements with no attribute but a list's first number. */
export type Markdown = (string | { tag: string; start?: number; children: Markdown })[];

export type ActionName =
  | 'up'
  | 'approve'
  | 'change'
  | 'resume'
  | 'skip'
  | 'steer'
  | 'pause'
  | 'interrupt'
  | 'pr'
  | 'reopen'
  | 'refresh'
  | 'abort'
  | 'cancel';

export interface ActionResult {
  isDone: boolean;
  /** What the command printed. */
  output: string;
}

export interface LinePlace {
  path: string;
  /** `old` is for a removed line, which has only a number on the base. */
  side: 'old' | 'new';
  line: number;
  /** The start of the line's text. */
  quote: string;
}

export interface LineComment extends LinePlace {
  text: string;
}

export interface Project {
  key: string;
  name: string;
  /** The command that goes to its folder. Each command to copy begins with it. */
  cd: string;
  /** Says that its folder is gone, if it is. */
  moved: string | null;
}

export interface RunRow extends Pick<Project, 'cd' | 'moved'> {
  /** The workflow's id: the project's key, a slash, and the run's id. */
  key: string;
  id: string;
  project: string;
  kind: RunState['kind'];
  title: string;
  status: Status;
  stage: string | null;
  /** The stages of a story's pipeline, or the sprints of a build. */
  progress: { name: string; state: 'done' | 'now' | 'failed' | 'later' }[];
  attempt: number;
  /** What the running step is doing. */
  doing: string | null;
  needsPerson: boolean;
  /** Why it is not moving. */
  reason: string | null;
  resumesAt: number | null;
  /** The run should be making progress, but the engine is down or its step is silent. */
  stalled: boolean;
  /** It would go on by itself, if the engine were up. */
  needsEngine: boolean;
  /** What the watcher has noticed in the running turns. */
  flags: string[];
  /** How a run that has ended stands, where its status alone would mislead. */
  outcome: 'merged' | 'reverted' | 'stale' | 'conflicts' | 'branch gone' | 'failed' | null;
  /** The gravest point in an unmerged story's review, and how many there are to check. */
  concern: { weight: Weight; first: string; count: number } | null;
  /** What to do with a completed run's branch. */
  next: NextStep | null;
  /** What the person has to do about its branch. */
  branchRemark: string | null;
  pullRequest: { url: string; label: string } | null;
  command: string;
  /** Null when there is too little history to say. */
  leftMs: number | null;
  activeMs: number;
  cost: Cost;
  updatedAt: number;
  temporalUrl: string | null;
}

export interface AccountRow {
  key: string;
  driver: string;
  out: { until: number; message: string } | null;
  windows: Usage['windows'];
  overage: boolean;
  waiting: number;
}

export interface Overview {
  engine: { up: boolean; temporalUrl: string | null };
  projects: Project[];
  runs: RunRow[];
  accounts: AccountRow[];
  /** Runs and accounts whose files could not be read. */
  problems: string[];
}

export interface Screenshot {
  /** Relative to the run's record. */
  path: string;
  caption: string;
}

export interface SprintView extends Pick<Sprint, 'number' | 'title' | 'status' | 'criteria'> {
  objective: string | null;
  attempts: (Pick<Sprint['attempts'][number], 'number' | 'start' | 'checks' | 'result'> & {
    unproven: Sprint['attempts'][number]['gates'];
    warnings: AnsweredWarning[];
    screenshots: Screenshot[];
  })[];
}

/** A review with its Markdown parsed. */
export interface ReviewView extends Pick<Review, 'headline' | 'points' | 'criteria'> {
  asked: Markdown[];
  done: { by: string; text: Markdown }[];
  details: { title: string; items: (string | Markdown)[] }[];
}

export interface RunDetail extends RunRow {
  description: Markdown | null;
  /** The project's folder, where its commands are typed. */
  root: string;
  branch: string | null;
  startedAt: number;
  actions: ActionName[];
  /** Those that have not been sent yet. */
  comments: LineComment[];
  hold: { details: string[]; cure: string | null; advice: string } | null;
  timeline: Chapter[];
  gates: GateResult[];
  /** Set while the gates and criteria are those of an attempt that failed, with what the verifier requires. */
  failed: { attempt: number; issues: Issue[] } | null;
  /** The review of a story's last delivery, or why it cannot be read. */
  review: ReviewView | string | null;
  /** Null when the run's plan cannot be read. */
  report: Pick<Report, 'criteria' | 'checks' | 'findings' | 'choices' | 'rulings' | 'retries'> | null;
  /** What an analysis has found. */
  patterns: Pattern[];
  build: {
    spec: Markdown | null;
    changes: string[];
    isSpecWaiting: boolean;
    passScore: number | null;
    sprints: SprintView[];
  } | null;
}

export interface LogPage {
  /** An id that changes when the log is read from the start again, so that the page discards what it has. */
  reading: string;
  /** The place of the first item in the whole log. */
  from: number;
  items: JournalItem[];
}

export interface DiffLine {
  kind: 'hunk' | 'added' | 'removed' | 'same';
  old?: number;
  new?: number;
  text: string;
}

export interface DiffFile {
  /** From the project's folder, as agents and findings name a file. */
  path: string;
  oldPath: string | null;
  kind: 'added' | 'modified' | 'deleted' | 'renamed';
  added: number;
  removed: number;
  /** Why its lines are not shown. */
  omitted: 'binary' | 'large' | null;
  /** What has changed beside its lines, such as that it is now executable. */
  mode: string | null;
  lines: DiffLine[];
}

export interface Diff {
  files: DiffFile[];
  /** Changed files beyond those listed. */
  more: number;
}

export interface Backlog {
  columns: {
    name: string;
    briefs: (Pick<Brief, 'key' | 'title' | 'body' | 'category' | 'severity' | 'confidence' | 'area'> & {
      run: string;
      status: ItemStatus;
      problem: string | null;
    })[];
  }[];
  problems: string[];
}
