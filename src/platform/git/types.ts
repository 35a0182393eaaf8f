import type { Env } from '../processes/variables.js';
import type { Mask } from '../secrets/mask.js';
import type { Change } from './change.js';
import type { Leak } from './delivery/leaks.js';
import type { LeftOut, Need, Unfit } from './delivery/left-out-rules.js';
import type { SubmoduleEdit } from './delivery/submodules.js';
import type { Mention } from './store/search.js';

/** Where a project lives in the person's repository. */
export interface Project {
  /** The folder that holds `.harness/`. */
  root: string;
  /** The top of the checkout: `root`, or above it in a monorepo. */
  top: string;
}

/**
 * A run's private git: the worktree where agents work, the engine's own store of snapshots and candidates, and one clean
 * clone. Paths are relative to the project. A "tree" argument may be a commit too. Every method is safe to call again.
 */
export interface Workspace {
  /** The project's folder in the worktree, and in the clean clone. */
  worktreeDir: string;
  cloneDir: string;
  cloneNumber: number;
  /** The same store and worktree, with another clean clone. */
  inClone(number: number): Workspace;
  /** The top of the worktree: above `worktreeDir` in a monorepo. */
  worktreeTop: string;
  /** The patterns that the workspace was opened with. */
  patterns: { exclude: string[]; disposable: string[] };
  /** Whether the worktree is the second one, of a stage that works beside another. */
  isBeside: boolean;
  /** The same store and clone, with the second worktree in the place of the first. */
  beside(): Workspace;

  /**
   * Makes the store and the worktree at `base`, where they are missing. A missing worktree gets the files of `tree`.
   * Says whether the worktree had to be made.
   */
  ensure(base: string, tree?: string): Promise<boolean>;
  /** Copies a commit that the person made later into the store, and notes where their branches are now. */
  fetch(commit: string): Promise<void>;
  /** Records the worktree's files, keeps them under a ref named for `label`, and returns the tree. */
  snapshot(label: string): Promise<string>;
  /** Makes the worktree's files those of `tree`. What they were is saved to a ref first. Ignored files stay. */
  restore(tree: string): Promise<void>;
  /** Puts the worktree's own HEAD, branch and index back at `commit`, so that `git diff` there shows the whole change. */
  resetHead(commit: string): Promise<void>;

  /** The untracked and ignored paths in the worktree, a folder as one entry. */
  untrackedInWorktree(): Promise<string[]>;

  treeOf(commit: string): Promise<string>;
  changes(from: string, to: string): Promise<Change[]>;
  /** Writes the diff to a file, never through memory. `binary` makes it a patch that `git apply` accepts. */
  writeDiff(
    from: string,
    to: string,
    file: string,
    options?: { paths?: string[]; binary?: boolean; context?: number },
  ): Promise<void>;
  /** The changed files that hold a secret which `from` does not hold. */
  leaks(mask: Mask, from: string, to: string): Promise<Leak[]>;
  listFiles(tree: string): Promise<string[]>;
  /** Which text files hold which of `texts`. */
  mentions(tree: string, texts: string[]): Promise<Mention[]>;
  /** The files of each recent commit, up to `commit`, that changed one of `paths`. */
  commitsTouching(commit: string, paths: string[]): Promise<string[][]>;
  /** The id of each path's content, for the paths that `matches` accepts. */
  blobIds(tree: string, matches: (path: string) => boolean): Promise<Record<string, string>>;
  /** A link reads as the file that it leads to. */
  readFile(tree: string, path: string): Promise<Buffer | undefined>;
  /** `tree` with `paths` as they are in `source`; those that `source` lacks are removed. */
  withPathsFrom(tree: string, source: string, paths: string[]): Promise<string>;
  /** `tree` with these files written. An existing file keeps its mode, and a link becomes a file. */
  withFiles(tree: string, files: Record<string, string | Buffer>): Promise<string>;
  withoutPaths(tree: string, paths: string[]): Promise<string>;
  /** Writes the files of `tree`, but for those to `omit`, into a plain folder. Returns the project's folder there. */
  exportTo(top: string, tree: string, omit: (path: string) => boolean): Promise<string>;
  /** A commit made with no hooks and no signature, under the person's identity. */
  commitTree(tree: string, parent: string, message: string): Promise<string>;

  /**
   * Makes the clean clone hold exactly `commit`, with a new index. Every other file goes, ignored ones too, except the
   * paths in `keep`.
   */
  checkoutClone(commit: string, options?: { keep?: string[] }): Promise<void>;
  /** The untracked and ignored paths in the clean clone, a folder as one entry: what a setup has left there. */
  untrackedInClone(): Promise<string[]>;
  /** Whether a command has written to a tracked file of the clean clone. */
  isCloneEdited(): Promise<boolean>;
  /**
   * Stages the clean clone's checked-out commit as a change on `parent`, and returns the command that commits it there with
   * the repository's hooks. `reads` are those of them that lie outside the clone.
   */
  stageCommit(parent: string, message: string): Promise<{ argv: string[]; cwd: string; env: Env; reads: string[] }>;
  /** Copies the commit that the command made into the store, signed if the repository signs and that needs no prompt. */
  collectCommit(): Promise<{ commit: string; signing: 'signed' | 'failed' | 'off' }>;
  /** Whether a commit would run any hook. Call it after the clone's setup, which may install some. */
  hasCommitHooks(): Promise<boolean>;

  /**
   * Points `branch` in the person's repository at `commit`, provided that it is now at `expected` (null: absent) or there
   * already. It never moves a branch that is checked out, and writes nothing else there but objects.
   */
  publish(commit: string, branch: string, expected: string | null): Promise<'published' | 'checked-out' | 'moved'>;
  /**
   * Removes the worktrees and the clean clone, once all that only the worktree holds is saved. Ignored files from before
   * `since` are taken for the setup's. The store stays.
   */
  removeTrees(since?: number): Promise<void>;

  undelivered: Undelivered;
}

/** What a change does not hold, or must not. Here paths are as git names them. */
export interface Undelivered {
  /** The worktree's files that its last snapshot lacks: those written since a time, and those that are named. */
  list(since: number, named?: string[]): Promise<LeftOut[]>;
  /** Keeps these files in the run's folder, where they outlast the worktree. */
  save(leftOut: LeftOut[]): Promise<void>;
  needs(question: { from: string; tree: string; base: string; leftOut: LeftOut[] }): Promise<Need[]>;
  unfit(from: string, to: string): Promise<Unfit[]>;
  /** Describes new files that are delivered and that a reviewer would not expect. `to` is the last snapshot. */
  oddities(from: string, to: string): Promise<string[]>;
  submoduleEdits(tree: string, since: number): Promise<(SubmoduleEdit & { patch: Buffer })[]>;
  resetSubmodules(tree: string, edits: SubmoduleEdit[]): Promise<void>;
}

export interface WorkspaceOptions {
  project: Project;
  /** The run's private folder. */
  dir: string;
  /** The worktree is the person's own checkout, which is on `branch`. */
  inPlace?: boolean;
  isBeside?: boolean;
  cloneNumber?: number;
  /** The name of the worktree's branch. */
  branch: string;
  env: Env;
  /** Patterns, relative to the project, that never enter a snapshot: test reports, copied files, build state. */
  exclude: string[];
  /** The excluded patterns whose files are not worth saving. */
  disposable?: string[];
  /** How long a signer may take before the candidate goes unsigned. */
  signingMs?: number;
}
