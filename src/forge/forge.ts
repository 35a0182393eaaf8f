import type { Env } from '../platform/processes/variables.js';
import type { TrackerSettings } from '../project/config/tracker.js';

/**
 * A service that hosts a repository with its pull requests and issues, such as GitHub. Each one is a folder beside this
 * file, and is listed in forges.ts. A request that fails throws a TrackerError, which says whether to try again. A write
 * is never retried, since one whose answer was lost may have been carried out.
 */
export interface Forge {
  /** Whether the project is on this forge. It is asked only if the config names none. */
  hosts(origin: RemoteAddress, access: ForgeAccess): boolean | Promise<boolean>;
  /** `origin` is undefined if that remote is missing or is a local path. */
  open(access: ForgeAccess, origin: RemoteAddress | undefined): Promise<Repository>;
}

export interface RemoteAddress {
  host: string;
  /** Where the server's pages most likely are. */
  url: string;
  /** In the form `owner/name`. */
  repository: string;
}

export type ForgeSettings = Pick<TrackerSettings, 'root' | 'kind' | 'url' | 'repository' | 'apiUrl' | 'timeoutMs'>;

export interface ForgeAccess {
  settings: ForgeSettings;
  /** The shell's environment, which holds the token and the proxy. */
  env: Env;
  /** Reading a public repository needs no token. */
  isReadOnly?: boolean;
  /** Each forge has its own default. Tests pass shorter waits. */
  pace?: Pace;
}

export interface Pace {
  /** The least time between two writes. */
  writeGapMs: number;
  /** How often a read that failed is tried again. */
  readRetries: number;
  /** The wait before the first retry. Later ones wait longer. */
  retryWaitMs: number;
}

export interface Repository {
  /** The forge's name, as messages show it. */
  forge: string;
  issues: Issues;
  /** `pushRemote` names the git remote that branches are pushed to, which may be a fork. */
  pullRequests(pushRemote: string): Promise<PullRequests>;
  comments: Comments;
  checks: Checks;
  /** Whether this user may push to the repository now. */
  mayWrite(login: string): Promise<boolean>;
}

export interface PullRequest {
  number: number;
  /** Its page, for a person. */
  url: string;
  state: 'open' | 'merged' | 'closed';
  body: string;
  /** The branch that it comes from, and that branch's repository's owner. */
  branch: string;
  headOwner: string | undefined;
  headCommit: string;
  /** The branch that it goes into. */
  base: string;
  /** In epoch ms. A comment or a review changes it, and a check does not. */
  updatedAt: number;
}

export interface NewPullRequest {
  title: string;
  body: string;
  base: string;
  draft: boolean;
}

/** One repository's pull requests. There is deliberately no way to merge or approve one. */
export interface PullRequests {
  /** True if branches are pushed to a fork, so that none of them can be the base of a pull request. */
  isFromFork: boolean;
  /** Returns the branch's open pull request, or else its latest. */
  find(branch: string): Promise<PullRequest | undefined>;
  get(number: number): Promise<PullRequest>;
  listOpen(): Promise<PullRequest[]>;
  /** Returns the open one instead if it turns out to exist already, so that a repeat never makes two. */
  create(branch: string, values: NewPullRequest): Promise<PullRequest>;
  update(number: number, values: { body?: string; base?: string }): Promise<void>;
  /** A team is named as `organisation/team`. */
  requestReview(number: number, reviewer: string): Promise<void>;
}

export interface Issue {
  number: number;
  /** Identifies it in the forge's API. Receipts store it, so its form must not change. */
  address: string;
  /** Its page, for a person. */
  url: string;
  title: string;
  body: string;
  /** Undefined if the account is gone, or the issue was imported from elsewhere. */
  author: string | undefined;
  labels: string[];
  /** In epoch ms. Null if it is open, and 0 if it was closed at an unknown time. */
  closedAt: number | null;
}

/** The last time that an issue was given a label. */
export interface Labelling {
  by: string | undefined;
  at: number;
  /** False only if the title and the text are known to be as they were then. */
  mayBeEditedSince: boolean;
}

/**
 * One repository's issues. The lists hold no pull requests, and must not come from a search index, which can lack an
 * issue that was just made.
 */
export interface Issues {
  listOpen(label: string): Promise<Issue[]>;
  /** Includes closed issues. `time` is in epoch ms. */
  listChangedSince(time: number): Promise<Issue[]>;
  /** False for an address on another server, as after a change of the config. */
  canReach(address: string): boolean;
  /** Returns undefined if this token cannot see the issue. */
  get(address: string): Promise<Issue | 'deleted' | undefined>;
  /** For a number that a person gave. A wrong one is a UserError. */
  read(number: number): Promise<Issue>;
  /** The issue that it returns may lack labels which the token was not allowed to set. */
  create(values: { title: string; body: string; labels: string[] }): Promise<Issue>;
  /** The number may also be a pull request's. A label that does not exist is made. */
  addLabels(issue: string | number, labels: string[]): Promise<void>;
  close(address: string): Promise<void>;
  /** Call this after reading the issue, so that an edit between the two calls is noticed. */
  labelling(number: number, label: string): Promise<Labelling | undefined>;
}

/** A comment, the summary of a review, or a review's comment on a line. */
export interface Comment {
  /** Unique in the repository, and the same after an edit. */
  key: string;
  /** Undefined if the account is gone, or the comment was imported from elsewhere. */
  author: string | undefined;
  body: string;
  url: string;
  at: number;
  /** What the review that it belongs to says. A review that was dismissed says nothing. */
  verdict?: 'changes' | 'approval';
  path?: string;
  line?: number;
  /** Shared by the comments of one conversation on a line. */
  thread?: string;
  isResolved?: boolean;
}

export interface Comments {
  /** The comments of an issue or a pull request, oldest first. */
  list(number: number): Promise<Comment[]>;
  /** The summaries and the comments of a pull request's reviews. Those that are not yet submitted are left out. */
  listReviews(number: number): Promise<Comment[]>;
  /** It goes into `thread` where the forge allows that. */
  add(number: number, body: string, thread?: string): Promise<void>;
}

/** The latest result of one commit status or check run. */
export interface Check {
  name: string;
  /** One that was skipped or cancelled counts as passed, since there is nothing to fix. */
  state: 'passed' | 'failed' | 'pending';
  description: string;
  /** Its page, or an empty string. */
  url: string;
  at: number;
  /** Returns the end of its log, if the forge has that. */
  log?(): Promise<string | undefined>;
}

export interface Checks {
  of(commit: string): Promise<Check[]>;
  /** Only the commit statuses, which some tokens may read although they may not read check runs. */
  statusesOf(commit: string): Promise<Check[]>;
  pass(commit: string, status: Pick<Check, 'name' | 'description' | 'url'>): Promise<void>;
}
