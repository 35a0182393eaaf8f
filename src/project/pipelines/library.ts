import { basename, extname, join, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import { listFolder } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { lazily } from '../../platform/lazily.js';
import { packagePath } from '../../platform/package.js';
import { located, suggest } from '../../platform/yaml/problem.js';
import { checkProtections } from '../config/check-protections.js';
import type { Config } from '../config/schema.js';
import { skillsOf, type Plan } from '../plan/plan.js';
import { readSource, readText, diagnosticsOf, shownPath, mergeDiagnostics, type Diagnostics } from '../source.js';
import { readPipeline } from './read.js';
import type { KnownGate, Pipeline, Stage } from './schema.js';
import { RESUME_PROMPT, templateProblems } from './template.js';

interface Markdown {
  texts: Record<string, string>;
  /** Where each text came from, as messages show it. */
  files: Record<string, string>;
  errors: string[];
}

export const idOf = (path: string): string => basename(path, extname(path));

/** Hidden files are left out: editors and macOS leave their own beside the real ones. */
export async function yamlFilesIn(folder: string): Promise<string[]> {
  return (await listFolder(folder)).filter((name) => /^[^.].*\.ya?ml$/i.test(name)).map((name) => join(folder, name));
}

/** A file in a later folder replaces the one of the same name in an earlier folder. */
async function readMarkdown(project: Project, folders: string[], pattern: string): Promise<Markdown> {
  const found: Markdown = { texts: {}, files: {}, errors: [] };
  for (const cwd of folders) {
    for (const name of (await glob(pattern, { cwd })).sort()) {
      const text = await readText(join(cwd, name));
      const file = shownPath(project, join(cwd, name));
      found.files[name] = file;
      if (typeof text === 'string') found.texts[name] = text;
      else found.errors.push(...located(file, [text]));
    }
  }
  return found;
}

export async function loadStandards(project: Project, folder: string): Promise<Diagnostics & Pick<Plan, 'standards'>> {
  const { texts, errors } = await readMarkdown(project, [resolve(project.root, folder)], '*.md');
  return { standards: Object.entries(texts).map(([name, text]) => ({ name, text })), errors, warnings: [] };
}

/** A skill is `NAME/SKILL.md` or `NAME.md`. */
export async function loadSkills(
  project: Project,
  config: Config,
  stages: Stage[],
): Promise<Diagnostics & Pick<Plan, 'skills'>> {
  const wanted = stages.flatMap((stage) => skillsOf(config, stage).map((name) => ({ name, stage: stage.name })));
  if (wanted.length === 0) return { errors: [], warnings: [] };
  const { texts, files, errors } = await readMarkdown(
    project,
    [join(project.root, '.harness/skills')],
    '{*.md,*/SKILL.md}',
  );
  const known = Object.keys(texts).map((file) => file.replace(/(\/SKILL)?\.md$/, ''));
  const skills: Plan['skills'] = {};
  for (const { name, stage } of wanted) {
    const file = [`${name}/SKILL.md`, `${name}.md`].find((candidate) => candidate in texts);
    if (file) skills[name] = { path: files[file] ?? file, text: texts[file] ?? '' };
    else
      errors.push(
        `.harness/skills/${name}/SKILL.md:1: The ${stage} is given this skill, which is missing. ${known.length > 0 ? suggest(name, known) : ''}`.trim(),
      );
  }
  return { skills, errors, warnings: [] };
}

type PipelineCheck = Diagnostics & { name: string; pipeline: Pipeline | undefined };

export interface Library {
  prompts: Record<string, string>;
  /** Each pipeline is read when it is first asked for, since a run needs only one. */
  pipelines: Map<string, () => Promise<PipelineCheck>>;
}

export const everyPipeline = ({ pipelines }: Library): Promise<PipelineCheck[]> =>
  Promise.all([...pipelines.values()].map((read) => read()));

/** The prompts and pipelines that ship with storyrun, overridden by the project's own. */
export async function loadLibrary(project: Project, gates?: KnownGate[]): Promise<Library> {
  const foldersOf = (name: string): string[] => [packagePath(name), join(project.root, '.harness', name)];
  const prompts = await readMarkdown(project, foldersOf('prompts'), '**/*.md');
  const pipelines: Library['pipelines'] = new Map();
  for (const folder of foldersOf('pipelines')) {
    const paths = await yamlFilesIn(folder);
    for (const path of paths)
      pipelines.set(
        idOf(path),
        lazily(() => checkPipeline(project, path, paths, prompts, gates)),
      );
  }
  return { prompts: prompts.texts, pipelines };
}

async function checkPipeline(
  project: Project,
  path: string,
  siblings: string[],
  prompts: Markdown,
  gates: KnownGate[] | undefined,
): Promise<PipelineCheck> {
  const source = await readSource(project, path, (text) =>
    readPipeline(text, idOf(path), Object.keys(prompts.files), gates),
  );
  for (const at of source.value?.stages.keys() ?? [])
    await checkProtections(project, source, ['stages', at, 'guard', 'deny_paths']);
  const ofPrompts = (source.value?.stages ?? [])
    .map(({ prompt }) => prompt)
    .concat(RESUME_PROMPT)
    .flatMap((prompt) => templateProblems(prompts.texts, prompt))
    .flatMap((problem) => located(prompts.files[problem.file] ?? problem.file, [problem]));
  const errors = [...sameNameProblems(project, path, siblings), ...prompts.errors, ...ofPrompts];
  return {
    ...mergeDiagnostics(diagnosticsOf(source), { errors, warnings: [] }),
    name: idOf(path),
    pipeline: source.value,
  };
}

/** Reports a pair such as `x.yaml` and `x.yml`, because edits to one of them would be ignored. */
export function sameNameProblems(project: Project, path: string, siblings: string[], nameOf = idOf): string[] {
  return siblings
    .filter((other) => other !== path && nameOf(other) === nameOf(path))
    .map((other) => `${shownPath(project, path)}:1: ${basename(other)} has the same name. Keep one of the two.`);
}
