// Reads a story from wherever it is kept: a YAML file, a Markdown file, or the folder of another tool's spec.
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { listFolder } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { unreadable, type Problem, type Reading } from '../../platform/yaml/problem.js';
import { readText, shownPath, type Source } from '../source.js';
import { isFolderSpec, isMarkdown, isStoryFile, MAIN_FILES, storyIdOf } from './file-names.js';
import type { Spec } from './markdown/read.js';
import { checkStory, readStory } from './read.js';
import type { Story } from './schema.js';

const KEYS_FILE = '.openspec.yaml';
const CONTEXT_FILES = ['design.md', 'plan.md', 'data-model.md', 'tasks.md'];

export const storyFilesIn = async (folder: string): Promise<string[]> =>
  (await listFolder(folder)).filter(isStoryFile).map((name) => join(folder, name));

export async function mainFileIn(folder: string): Promise<string | undefined> {
  const names = await listFolder(folder).catch((): string[] => []);
  const main = MAIN_FILES.flatMap((wanted) => names.filter((name) => name.toLowerCase() === wanted))[0];
  return main && join(folder, main);
}

/** The stories in a folder, and the specs that are folders in it. */
export async function storiesIn(folder: string): Promise<string[]> {
  const names = (await listFolder(folder).catch((): string[] => [])).filter((name) => !name.startsWith('.'));
  const found = names.map((name) => (isStoryFile(name) ? join(folder, name) : mainFileIn(join(folder, name))));
  return (await Promise.all(found)).filter((path) => path !== undefined);
}

async function readSpec(spec: Spec): Promise<Reading<Story>> {
  // The parser is large, and a project whose stories are YAML never needs it.
  const { readMarkdownStory } = await import('./markdown/read.js');
  return checkStory(readMarkdownStory(spec), spec.id);
}

/** The files beside a spec's main file that belong to it, by their paths from its folder. */
async function otherFilesOf(main: string): Promise<string[]> {
  const cwd = dirname(main);
  const present = await listFolder(cwd);
  const deltas = basename(main).toLowerCase() === 'proposal.md' ? await glob('specs/**/spec.md', { cwd }) : [];
  return [...deltas.sort(), ...[...CONTEXT_FILES, KEYS_FILE].filter((name) => present.includes(name))];
}

/** A Markdown file's `text` with the files that belong to it, whose paths from its folder are `names`. */
export async function specAt(
  path: string,
  file: string,
  text: string,
): Promise<{ spec: Spec; names: string[] } | Problem> {
  const spec: Spec = { id: storyIdOf(path), file, text, others: [] };
  const names = isFolderSpec(path) ? await otherFilesOf(path) : [];
  for (const name of names) {
    const other = await readText(join(dirname(path), name));
    if (typeof other !== 'string') return { line: 1, message: `${name}: ${other.message}` };
    if (name === KEYS_FILE) spec.keys = other;
    else spec.others?.push({ name, text: other, holdsCriteria: name.startsWith('specs/') });
  }
  return { spec, names };
}

export interface StorySource extends Source<Story> {
  /** Each file that a Markdown story was read from, as `file` is. */
  specFiles?: string[];
}

/** `given` is read in place of the file. */
export async function readStoryAt(project: Project, path: string, given?: string | Problem): Promise<StorySource> {
  const file = shownPath(project, path);
  const text = given ?? (await readText(path));
  if (typeof text !== 'string') return { ...unreadable([text]), file, text: '' };
  if (!isMarkdown(path)) return { ...readStory(text, storyIdOf(path)), file, text };

  const found = await specAt(path, file, text);
  if ('message' in found) return { ...unreadable([found]), file, text };
  const { spec, names } = found;
  const reading = await readSpec(spec);
  const specFiles = [file, ...names.map((name) => join(dirname(file), name))];
  return { ...reading, file, specFiles, text };
}
