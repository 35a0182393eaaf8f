import type { Project } from '../../platform/git/types.js';
import { loadSkills } from '../pipelines/library.js';
import { loadRoles } from '../pipelines/roles.js';
import { isResolver } from '../pipelines/schema.js';
import { refusal } from '../source.js';
import type { Plan } from './plan.js';

/**
 * Adds the stage that resolves a refresh's conflicts, which is the pipeline's own or the built-in one. It comes last,
 * so that the candidate commit is made after it.
 */
export async function withResolver(project: Project, plan: Plan): Promise<Plan> {
  const own = plan.pipeline.stages.filter(isResolver);
  const others = plan.pipeline.stages.filter((stage) => !isResolver(stage));
  const stages = [...others, ...(own.length > 0 ? own : await loadRoles(project, 'refresh'))];
  const { skills, errors } = await loadSkills(project, plan.config, stages);
  if (errors.length > 0) throw refusal(errors);
  return { ...plan, skills, pipeline: { ...plan.pipeline, stages } };
}
