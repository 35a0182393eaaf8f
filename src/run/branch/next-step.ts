// What a person should do with a completed story's branch. The dashboard's page loads this, so it must stay pure.
import { listPaths, shellQuote } from '../../platform/text.js';

export interface NextStep {
  text: string;
  /** To be run in the project's folder. */
  command: string | null;
}

interface Mergeable {
  branch: string;
  /** Left out where the reader's name for the base is not known. */
  baseRef?: string;
  /** The unmerged stories that it is built on. */
  after: string[];
}

const mergeFirst = (after: string[]): string => (after.length > 0 ? `Merge ${listPaths(after)} first. ` : '');

/** For the committed report, which is also read on a pull request, where no command merges. */
export const readAndMerge = (after: string[]): NextStep => ({
  text: `${mergeFirst(after)}Read the diff, then merge.`,
  command: null,
});

export function mergeStep({ branch, baseRef, after }: Mergeable): NextStep {
  const base = baseRef?.replace(/^(origin|upstream)\//, '');
  // A base may be a commit, to which there is no switching.
  const toBase = base && !/^(HEAD|[\da-f]{7,64})$/.test(base) ? `git switch ${shellQuote(base)} && ` : '';
  return {
    text: `${mergeFirst(after)}Read the diff, then merge the branch:`,
    command: `${toBase}git merge ${shellQuote(branch)}`,
  };
}
