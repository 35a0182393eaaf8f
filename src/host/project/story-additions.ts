import { isAbsolute, resolve } from 'node:path';
import type { Plan } from '../../core/plan.js';
import { decode } from '../../core/read/decode.js';
import type { Problem } from '../../core/read/problem.js';
import { readStory } from '../../core/read/story.js';
import type { RunState } from '../../core/run/state.js';
import { additionsTo } from '../../core/story-additions.js';
import type { Story } from '../../core/story.js';
import { Git } from '../git/command.js';
import { prefixOf, toRepositoryPath } from '../git/layout.js';
import { readBlob } from '../git/trees.js';
import { plannedInPlaceOf } from './planned.js';
import { readText } from './source.js';

/**
 * What a person has added to a story since its run froze it, in the checkout or on the base branch. What the story said
 * in the commit that the run started from is no addition: the person had edited that out.
 */
export async function storyAdditions(
  { id, where, base, firstBase, baseRef, pool }: RunState,
  plan: Plan,
): Promise<string[]> {
  const storyIn = (text: string | Problem | undefined): Story[] =>
    [typeof text === 'string' ? readStory(text, id).value : undefined].filter((story) => story !== undefined);
  const committedIn = async (revision: string): Promise<Story[]> => {
    if (isAbsolute(plan.storyFile)) return [];
    const git = Git.at(where.top);
    const commit = await git.commitAt(revision);
    const bytes = commit && (await readBlob(git, commit, toRepositoryPath(prefixOf(where), plan.storyFile)));
    return bytes ? storyIn(decode(bytes)) : [];
  };
  const path = resolve(where.root, plan.storyFile);
  // A pool's worker has no checkout of the person's.
  const inCheckout = pool
    ? []
    : storyIn((await plannedInPlaceOf(where, plan.config, path))?.text ?? (await readText(path)));
  const known = [plan.story, ...(await committedIn(firstBase ?? base))];
  return [...new Set([...inCheckout, ...(await committedIn(baseRef))].flatMap((now) => additionsTo(now, known)))];
}
