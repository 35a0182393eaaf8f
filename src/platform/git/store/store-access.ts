import type { Git } from '../command.js';

/** What the helpers of a `Store` use of it. */
export interface StoreAccess {
  readonly dir: string;
  readonly git: Git;
  /** The repository that the store is a copy of. */
  readonly source: Git;
  copyCommits(commits: string[]): Promise<void>;
  withIndex<T>(kept: string | null, work: (git: Git) => Promise<T>): Promise<T>;
}
