// A run keeps its story's text, to read when the file is gone and to add to its branch.
import { isAbsolute, posix } from 'node:path';
import { pathMatcher } from '../../platform/files/patterns.js';
import type { Plan } from '../plan/plan.js';
import { isFolderSpec, isMarkdown } from './file-names.js';

/** The name under which `storyText` reads as the same story again. */
export const nameOfCopy = ({ story, storyFile }: Plan): string =>
  `${story.story.id}.${isMarkdown(storyFile) && !isFolderSpec(storyFile) ? 'md' : 'yaml'}`;

/** Where a branch gets the story if its base lacks it. A spec that is a folder stays the person's to commit. */
export function placeOnBranch(plan: Plan): string | undefined {
  const { storyFile, config } = plan;
  if (isFolderSpec(storyFile)) return undefined;
  const isOutside = isAbsolute(storyFile) || pathMatcher(['..', config.runs_dir])(storyFile);
  return isOutside ? posix.join(config.stories_dir, nameOfCopy(plan)) : storyFile;
}
