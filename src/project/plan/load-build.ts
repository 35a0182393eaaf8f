import { UserError, messageOf } from '../../platform/errors.js';
import type { Project } from '../../platform/git/types.js';
import { oneLine } from '../../platform/text.js';
import { PAPER_PLACEHOLDERS, PAPER_TEMPLATES, type BuildOrder } from '../config/build.js';
import { pathProblem } from '../config/paths.js';
import { loadRoles } from '../pipelines/roles.js';
import { fill } from '../pipelines/template.js';
import { loadRolePlan } from './load-task.js';
import type { Plan } from './plan.js';

/**
 * Checks the templates of a sprint's documents now. They are first filled in after turns have been paid for, which is
 * too late to report a misspelt placeholder.
 */
function checkSprintTemplates(prompts: Plan['prompts']): void {
  const values = Object.fromEntries(PAPER_PLACEHOLDERS.map((name) => [name, '']));
  for (const name of Object.values(PAPER_TEMPLATES)) {
    try {
      fill(prompts[name] ?? '', values);
    } catch (error) {
      throw new UserError(`.harness/prompts/${name}: ${messageOf(error)}`, {
        next: `It may use: ${Object.keys(values).join(', ')}.`,
      });
    }
  }
}

export async function loadBuildPlan(
  project: Project,
  id: string,
  { goal, flags, yes }: Omit<BuildOrder, 'settings'>,
): Promise<{ plan: Plan; warnings: string[] }> {
  const outline = { id, title: oneLine(goal, 70), name: 'build', stages: await loadRoles(project, 'build') };
  const { plan, warnings } = await loadRolePlan(project, outline, { needsSuite: false });
  const settings = { ...plan.config.build, ...flags };
  const problem =
    pathProblem(settings.sprints_dir) ?? (/^[./]*$/.test(settings.sprints_dir) && 'it must be a folder of its own.');
  if (problem) throw new UserError(`sprints_dir: ${problem}`);
  checkSprintTemplates(plan.prompts);
  return { plan: { ...plan, build: { goal, flags, yes, settings } }, warnings };
}
