// A run keeps its story's text, to read when the file is gone and to add to its branch.
import { isAbsolute, posix } from 'node:path';
import { pathMatcher } from '../../platform/files/patterns.js';
import type { Plan } from '../plan/plan.js';
import { storyText } from './draft-text.js';
import { isFolderSpec, isMarkdown } from './file-names.js';

/**
 * The frozen story as YAML, which reads the same in any folder. A Markdown story's own text would not: which of its
 * dependencies are finished shows only in the files beside it.
 */
export const frozenYaml = (plan: Plan): string => (isMarkdown(plan.storyFile) ? storyText(plan.story) : plan.storyText);

/** A `plan` that was read from the `frozenYaml` of `old`, with the story as `old` has it. */
export const withStoryOf = (old: Plan, plan: Plan): Plan => ({
  ...plan,
  story: old.story,
  storyFile: old.storyFile,
  storyText: old.storyText,
  specFiles: old.specFiles,
});

/** Where a branch gets the story if its base lacks it. A spec that is a folder stays the person's to commit. */
export function placeOnBranch(plan: Plan): string | undefined {
  const { storyFile, config } = plan;
  if (isFolderSpec(storyFile)) return undefined;
  const isOutside = isAbsolute(storyFile) || pathMatcher(['..', config.runs_dir])(storyFile);
  const name = `${plan.story.story.id}.${isMarkdown(storyFile) ? 'md' : 'yaml'}`;
  return isOutside ? posix.join(config.stories_dir, name) : storyFile;
}
