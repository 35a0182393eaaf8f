import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { isFolder } from '../../platform/files/folders.js';
import type { Project } from '../../platform/git/types.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import { nearest } from '../../platform/yaml/problem.js';
import { MAIN_FILES, SPEC_FOLDERS, storyIdOf } from './file-names.js';
import { mainFileIn, storiesIn, storyFilesIn } from './files.js';
import { plannedFile, readPlanned, type StoryPlaces } from './planned.js';

/** Absolute paths, in order of name, with `story-2` before `story-10`. */
export async function listStories(project: Project, config: StoryPlaces): Promise<string[]> {
  const files = await storyFilesIn(resolve(project.root, config.stories_dir));
  return files.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** The absolute path of a story, given its id, or a path from the current folder or the project's. A story that is
 * only on the branch where it was planned gets the path that it has there. */
export async function findStory(project: Project, config: StoryPlaces, idOrPath: string): Promise<string> {
  const stories = await listStories(project, config);
  const wanted = cleanPattern(idOrPath);
  const named = stories.find((file) => storyIdOf(file) === wanted);
  if (named) return named;
  if (await readPlanned(project, config, wanted)) return resolve(project.root, plannedFile(config, wanted));
  for (const folder of [process.cwd(), project.root, resolve(project.root, config.stories_dir)]) {
    const given = resolve(folder, wanted);
    const path =
      (await mainFileIn(given)) ?? (wanted.includes('/') || /\.(ya?ml|md|markdown)$/i.test(wanted) ? given : undefined);
    if (!path || !(await exists(path))) continue;
    if (await isFolder(path))
      throw new UserError(`The folder ${wanted} holds no spec: it has none of ${MAIN_FILES.join(', ')}.`, {
        next: "Give a story's file, or the folder of one spec.",
      });
    // Only the folder is resolved: a linked story goes by the name of the link.
    return join(await realpath(dirname(path)), basename(path));
  }
  for (const folder of SPEC_FOLDERS) {
    const spec = (await storiesIn(resolve(project.root, folder))).find((file) => storyIdOf(file) === wanted);
    if (spec) return spec;
  }
  const ids = stories.map(storyIdOf);
  const guess = ids.find((id) => Number(/\d+$/.exec(id)?.[0]) === Number(wanted)) ?? nearest(storyIdOf(wanted), ids);
  const instead = /\s/.test(idOrPath)
    ? '`storyrun run -m TEXT` makes a story of a sentence.'
    : `Write it as ${config.stories_dir}/<id>.yaml or <id>.md, or give a story's path.`;
  throw new UserError(`There is no story "${idOrPath}" in ${config.stories_dir}, and no such file.`, {
    next: guess ? `Did you mean ${guess}?` : instead,
  });
}
