import { dirname, join, resolve } from 'node:path';
import { exists } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { nearest, quoted } from '../../platform/yaml/problem.js';
import type { Config } from '../config/schema.js';
import { idOf, yamlFilesIn } from '../pipelines/library.js';
import { readText } from '../source.js';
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

/** Reports cycles and unknown ids in `depends_on`. Stories beside the story's file, `path`, count as known too. */
export async function dependencyProblems(
  project: Project,
  config: Config,
  story: Story,
  path: string,
): Promise<string[]> {
  const { id: own } = story.story;
  const direct = story.depends_on ?? [];
  if (direct.length === 0 || direct.includes(own)) return [];
  const folders = [resolve(project.root, config.stories_dir), dirname(path)];
  const files = new Map((await Promise.all(folders.map(yamlFilesIn))).flat().map((file) => [idOf(file), file]));

  const problems: string[] = [];
  const graph = new Map([[own, direct]]);
  const reached = new Set(direct);
  for (const id of reached) {
    if (id === own) continue;
    const file = files.get(id);
    const text = file ? await readText(file) : (await readPlanned(project, config, id))?.text;
    const needs = (typeof text === 'string' && readStory(text, id).value?.depends_on) || [];
    graph.set(id, needs);
    for (const need of needs) reached.add(need);
    if (text !== undefined || !direct.includes(id) || (await hasRunOrCommits(project, config, id))) continue;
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
