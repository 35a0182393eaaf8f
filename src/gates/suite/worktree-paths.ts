import { dirname, resolve } from 'node:path';
import { addedLines } from '../diff/edits.js';
import type { CandidateChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { GateResult } from '../proof.js';

/**
 * Returns a red result if the change refers to the worktree. Such a path or link works in the clean clone, but in no
 * other checkout.
 */
export function judgeWorktreePaths({ context, edits }: CandidateChange): GateResult | undefined {
  const { worktreeTop, cloneDir } = context.workspace;
  // The two trees lie side by side, so a relative path gets there too.
  const leadsThere = (path: string, text: string): boolean =>
    text.includes(worktreeTop) ||
    (text.match(/(\.\.\/)+[\w-]+/g) ?? []).some((up) => resolve(cloneDir, dirname(path), up) === worktreeTop);
  const evidence = edits
    .filter(({ path, role, after }) => role !== 'document' && leadsThere(path, after))
    .flatMap((edit) =>
      addedLines(edit)
        .filter(({ text }) => leadsThere(edit.path, text))
        .map(({ line }) => `${edit.path}:${line}`),
    );
  const summary = "The change names a path in the run's worktree, so it would not work in any other checkout.";
  return evidence.length > 0 ? gateResult('suite', 'red', summary, { evidence }) : undefined;
}
