import type { Project } from '../../platform/git/types.js';
import { located } from '../../platform/yaml/problem.js';
import { checkConfig, type ConfigOptions } from '../config/load.js';
import { loadSkills, loadStandards } from '../pipelines/library.js';
import type { Pipeline, Stage } from '../pipelines/schema.js';
import { RESUME_PROMPT, templateProblems } from '../pipelines/template.js';
import { refusal } from '../source.js';
import type { TaskRun, Plan } from './plan.js';

/** What a task run is to do. The rest of its plan comes from the project. */
export interface TaskRunOutline extends TaskRun {
  id: string;
  title: string;
  /** Used in place of a pipeline's name. */
  name: string;
  /** These stages write nothing in the worktree. Their prompts are looked up in the same way as a pipeline's. */
  stages: Stage[];
}

export const outlineOf = ({ story, pipeline }: Plan, taskRun: TaskRun): TaskRunOutline => ({
  ...taskRun,
  id: story.story.id,
  title: story.story.title,
  name: pipeline.name,
  stages: pipeline.stages,
});

export async function loadTaskPlan(
  project: Project,
  { id, title, name, stages, ...taskRun }: TaskRunOutline,
): Promise<{ plan: Plan; warnings: string[] }> {
  const { plan, warnings } = await loadRolePlan(project, { id, title, name, stages });
  return { plan: { ...plan, taskRun }, warnings };
}

/** The plan of a run that has roles of its own, in place of a story and its pipeline. */
export async function loadRolePlan(
  project: Project,
  { id, title, name, stages }: Omit<TaskRunOutline, keyof TaskRun>,
  options: ConfigOptions = {},
): Promise<{ plan: Plan; warnings: string[] }> {
  const { config, library, origins, errors, warnings } = await checkConfig(project, options);
  if (!config || errors.length > 0) throw refusal(errors);
  const { standards, errors: ofStandards } = await loadStandards(project, config.standards_dir);
  const ofPrompts = [...stages.map(({ prompt }) => prompt), RESUME_PROMPT]
    .flatMap((prompt) => templateProblems(library.prompts, prompt))
    .flatMap((problem) => located(`.harness/prompts/${problem.file}`, [problem]));
  const { skills, errors: ofSkills } = await loadSkills(project, config, stages);
  const problems = [...ofStandards, ...ofPrompts, ...ofSkills];
  if (problems.length > 0) throw refusal(problems);

  const pipeline: Pipeline = {
    name,
    description: `The roles of ${name}.`,
    stages,
    routes: {},
    gates: {},
    max_widenings: 0,
    passes: { correction: 0, repair: 0 },
  };
  const plan: Plan = {
    format: 1,
    story: { story: { id, title }, acceptance_criteria: [] },
    storyFile: '',
    storyText: '',
    config,
    origins,
    pipeline,
    prompts: library.prompts,
    standards,
    skills,
    pipelines: [...library.pipelines.keys()].sort(),
  };
  return { plan, warnings };
}
