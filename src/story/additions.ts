import { isAbsolute, resolve } from 'node:path';
import { decode } from '../platform/files/decode.js';
import { Git } from '../platform/git/command.js';
import { prefixOf, toRepositoryPath } from '../platform/git/workspace/layout.js';
import { readBlob } from '../platform/git/store/trees.js';
import type { Problem } from '../platform/yaml/problem.js';
import type { Plan } from '../project/plan/plan.js';
import { additionsTo } from '../project/stories/additions.js';
import { isFolderSpec } from '../project/stories/file-names.js';
import { readStoryAt } from '../project/stories/files.js';
import { plannedInPlaceOf } from '../project/stories/planned.js';
import type { Story } from '../project/stories/schema.js';
import type { RunState } from '../run/state/state.js';

/**
 * Returns what a person has added to a story since its run began, in the checkout or on the base branch. Text from the
 * commit that the run started on does not count: if the run lacks it, the person had removed it.
 */
export async function storyAdditions(
  { where, base, firstBase, baseRef, pool }: RunState,
  plan: Plan,
): Promise<string[]> {
  const path = resolve(where.root, plan.storyFile);
  const storyAt = async (text?: string | Problem): Promise<Story[]> =>
    [(await readStoryAt(where, path, text)).value].filter((story) => story !== undefined);
  const committedIn = async (revision: string): Promise<Story[]> => {
    if (isAbsolute(plan.storyFile) || isFolderSpec(plan.storyFile)) return [];
    const git = Git.at(where.top);
    const commit = await git.commitAt(revision);
    const bytes = commit && (await readBlob(git, commit, toRepositoryPath(prefixOf(where), plan.storyFile)));
    return bytes ? storyAt(decode(bytes)) : [];
  };
  // A pool's worker has no checkout of the person's.
  const inCheckout = pool ? [] : await storyAt((await plannedInPlaceOf(where, plan.config, path))?.text);
  const known = [plan.story, ...(await committedIn(firstBase ?? base))];
  return [...new Set([...inCheckout, ...(await committedIn(baseRef))].flatMap((now) => additionsTo(now, known)))];
}
