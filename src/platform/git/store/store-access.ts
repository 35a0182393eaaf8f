import type { Git } from '../command.js';

/** The part of a `Store` that its helper functions use. Importing the class itself would make an import circle. */
export interface StoreAccess {
  readonly dir: string;
  readonly git: Git;
  /** The repository that the store is a copy of. */
  readonly source: Git;
  copyCommits(commits: string[]): Promise<void>;
  withIndex<T>(kept: string | null, work: (git: Git) => Promise<T>): Promise<T>;
}
