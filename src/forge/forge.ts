import type { Env } from '../platform/processes/variables.js';
import type { TrackerSettings } from '../project/config/tracker.js';

/**
 * A service that hosts a repository with its pull requests and issues, such as GitHub. Each one is a folder beside this
 * file, and is listed in forges.ts. A request that fails throws a TrackerError, which says whether to try again.
 */
export interface Forge {
  /** As messages show it. */
  name: string;
  /** Whether the project is on this forge. `origin` is undefined if that remote is missing or is a local path. */
  hosts(origin: RemoteAddress | undefined, settings: ForgeSettings): boolean;
  /** `pushRemote` names the git remote that branches are pushed to, which may be a fork. */
  pullRequests(access: ForgeAccess, pushRemote: string): Promise<PullRequests>;
  issues(access: ForgeAccess): Promise<Issues>;
  /** For `plan --issue`. Unlike `issues`, it needs no token for a public repository. A wrong number is a UserError. */
  readIssue(access: ForgeAccess, number: number): Promise<Issue>;
}

export interface RemoteAddress {
  host: string;
  /** In the form `owner/name`. */
  repository: string;
}

export type ForgeSettings = Pick<TrackerSettings, 'root' | 'repository' | 'apiUrl' | 'timeoutMs'>;

export interface ForgeAccess {
  settings: ForgeSettings;
  /** The shell's environment, which holds the token and the proxy. */
  env: Env;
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

export interface PullRequest {
  number: number;
  /** Its page, for a person. */
  url: string;
  state: 'open' | 'merged' | 'closed';
  body: string;
  headCommit: string;
  /** The branch that it goes into. */
  base: string;
}

/** One repository's pull requests. There is deliberately no way to merge or approve one. */
export interface PullRequests {
  /** True if branches are pushed to a fork, so that none of them can be the base of a pull request. */
  isFromFork: boolean;
  /** Returns the branch's open pull request, or else its latest. */
  find(branch: string): Promise<PullRequest | undefined>;
  /** Returns the open one instead if it turns out to exist already, so that a repeat never makes two. */
  create(branch: string, values: { title: string; body: string; base: string }): Promise<PullRequest>;
  update(number: number, values: { body?: string; base?: string }): Promise<void>;
}

export interface Issue {
  /** Identifies it in the forge's API. Receipts store it, so its form must not change. */
  address: string;
  /** Its page, for a person. */
  url: string;
  title: string;
  body: string;
  labels: string[];
  /** In epoch ms. Null if it is open, and 0 if it was closed at an unknown time. */
  closedAt: number | null;
}

/**
 * One repository's issues. The lists hold no pull requests, and must not come from a search index, which can lack an
 * issue that was just made. A write is never retried, since one whose answer was lost may have been carried out.
 */
export interface Issues {
  listOpen(label: string): Promise<Issue[]>;
  /** Includes closed issues. `time` is in epoch ms. */
  listChangedSince(time: number): Promise<Issue[]>;
  /** False for an address on another server, as after a change of the config. */
  canReach(address: string): boolean;
  /** Returns undefined if this token cannot see the issue. */
  get(address: string): Promise<Issue | 'deleted' | undefined>;
  /** The issue that it returns may lack labels which the token was not allowed to set. */
  create(values: { title: string; body: string; labels: string[] }): Promise<Issue>;
  addLabels(address: string, labels: string[]): Promise<void>;
}
