import { dirname, join, resolve } from 'node:path';
import { exists } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { nearest, quoted } from '../../platform/yaml/problem.js';
import type { Config } from '../config/schema.js';
import { readText } from '../source.js';
import { isFolderSpec, SPEC_FOLDERS, storyIdOf } from './file-names.js';
import { readStoryAt, storiesIn } from './files.js';
import { cycleIn } from './graph.js';
import { readPlanned } from './planned.js';
import { readStory } from './read.js';
import type { Story } from './schema.js';
import { standingOf } from './standing.js';

/** Whether a story has a run, or git shows it as done. It then counts as known even without its file. */
async function hasRunOrCommits(project: Project, config: Config, id: string): Promise<boolean> {
  if (await exists(join(resolve(project.root, config.runs_dir), id, 'state.json'))) return true;
  const base = await resolveBase(project.top, config.base_branch).catch(() => undefined);
  return base !== undefined && (await standingOf(Git.at(project.root), config, base.commit, id)).kind !== 'absent';
}

/** The folder that holds the story and its like. */
const folderOf = (path: string): string => dirname(isFolderSpec(path) ? dirname(path) : path);

const byId = async (folders: string[]): Promise<Map<string, string>> =>
  new Map((await Promise.all(folders.map(storiesIn))).flat().map((file) => [storyIdOf(file), file]));

/** Where spec tools move what is finished or given up, from the folder of the open ones. */
const FINISHED_FOLDERS = ['../completed', '../archive/tasks', 'archive'];
const IS_DONE = /^\s*---\r?\n(?:(?!---).*\r?\n)*?status: *["']?(done|completed?|closed)\b/i;

/** A spec's dependencies, less those that were finished without storyrun. No branch has to be built on for those. */
export async function openDependencies(
  project: Project,
  config: Config,
  ids: string[],
  path: string,
): Promise<string[]> {
  const open = await byId([folderOf(path)]);
  const moved = [...(await byId(FINISHED_FOLDERS.map((folder) => join(folderOf(path), folder)))).keys()];
  const kept: string[] = [];
  for (const id of ids) {
    const text = open.has(id) ? await readText(open.get(id)!) : undefined;
    const isMoved = moved.some((name) => name.replace(/^\d{4}-\d\d-\d\d-/, '') === id);
    const isFinished = typeof text === 'string' ? IS_DONE.test(text) : isMoved;
    if (!isFinished || (await hasRunOrCommits(project, config, id))) kept.push(id);
  }
  return kept;
}

/** Reports cycles and unknown ids in `depends_on`. Specs, and stories beside the story's file, `path`, are known too. */
export async function dependencyProblems(
  project: Project,
  config: Config,
  story: Story,
  path: string,
): Promise<string[]> {
  const { id: own } = story.story;
  const direct = story.depends_on ?? [];
  if (direct.length === 0 || direct.includes(own)) return [];
  const files = await byId(
    [...SPEC_FOLDERS, config.stories_dir, folderOf(path)].map((dir) => resolve(project.root, dir)),
  );

  const problems: string[] = [];
  const graph = new Map([[own, direct]]);
  const reached = new Set(direct);
  for (const id of reached) {
    if (id === own) continue;
    const file = files.get(id);
    const text = file ? undefined : (await readPlanned(project, config, id))?.text;
    const read = file ? await readStoryAt(project, file) : typeof text === 'string' ? readStory(text, id) : undefined;
    const needs = read?.value?.depends_on ?? [];
    graph.set(id, needs);
    for (const need of needs) reached.add(need);
    if (file || text !== undefined || !direct.includes(id) || (await hasRunOrCommits(project, config, id))) continue;
    const guess = nearest(
      id,
      [...files.keys()].filter((other) => other !== own),
    );
    problems.push(
      `there is no story ${quoted(id)}. ${guess ? `Did you mean ${guess}?` : 'Write it, or remove it here.'}`,
    );
  }
  const cycle = cycleIn(graph, [own]);
  if (cycle) problems.push(`these stories form a cycle, so none could start: ${cycle.join(' -> ')}. Remove one link.`);
  return problems.map((problem) => `depends_on: ${problem}`);
}
