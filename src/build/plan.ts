import { NO_SUITE } from '../project/config/build.js';
import type { Plan } from '../project/plan/plan.js';
import { sprintOf, type BuildState } from '../run/state/build.js';

/**
 * Returns the plan for the current sprint, whose criteria are those of its contract. A project with no test command
 * takes the first that a contract supplied, unless that sprint failed.
 */
export function sprintPlan(plan: Plan, build: BuildState): Plan {
  const sprint = sprintOf(build);
  const standing = build.sprints.filter((other) => other.frozen && (other.status === 'passed' || other === sprint));
  const supplied = standing.find(({ contract }) => contract?.commands)?.contract?.commands;
  const { config, story } = plan;
  return {
    ...plan,
    config: {
      ...config,
      ...(config.test_command === NO_SUITE &&
        supplied && { ...supplied, setup_command: config.setup_command ?? supplied.setup_command }),
      blocked_paths: [...config.blocked_paths, plan.build?.settings.sprints_dir ?? config.build.sprints_dir],
    },
    story: sprint
      ? { story: { id: story.story.id, title: sprint.title }, acceptance_criteria: sprint.contract?.criteria ?? [] }
      : story,
  };
}

/** Whether the sprint under way starts from a commit that has no suite. `plan` is the frozen one. */
export const bringsFirstSuite = (plan: Plan, { sprints }: BuildState): boolean =>
  plan.config.test_command === NO_SUITE &&
  !sprints.some(({ status, contract }) => status === 'passed' && contract?.commands);
