import { outboxDir, readItems } from '../backlog/outbox/store.js';
import { GATES } from '../gates/index.js';
import { UserError } from '../platform/errors.js';
import { branchTip, resolveBase } from '../platform/git/repository/repository.js';
import { checkConfig, unknownPipeline } from '../project/config/load.js';
import { pathProblem } from '../project/config/paths.js';
import type { Config } from '../project/config/schema.js';
import { everyPipeline } from '../project/pipelines/library.js';
import { loadRoles } from '../project/pipelines/roles.js';
import type { Pipeline, Stage } from '../project/pipelines/schema.js';
import { loadRolePlan } from '../project/plan/load-task.js';
import type { Plan, DraftRules } from '../project/plan/plan.js';
import { refusal } from '../project/source.js';
import { storyIdOf } from '../project/stories/file-names.js';
import { listStories } from '../project/stories/find.js';
import { isOwnBranch, planBranch } from '../project/stories/ids.js';
import { plannedIds } from '../project/stories/planned.js';
import { runIds, type ProjectFolders } from '../run/handle/locate.js';
import { checkRunnable } from '../run/start/refusals.js';
import { questionsFor, type Question } from './checklist.js';
import type { Draft } from './drafts.js';
import { loadChecklists } from './load-checklists.js';
import { draftTask, type Request, type DraftTaskInput } from './prompt.js';

const ROLES = ['chooser', 'interviewer', 'drafter'] as const;

/** What the steps of planning know about the project. It is loaded once. */
export interface PlanningContext {
  place: ProjectFolders;
  config: Config;
  /** Holds the prompts of the planning roles, and the standards. */
  plan: Plan;
  roles: Record<(typeof ROLES)[number], Stage>;
  pipelines: Pipeline[];
  pipelineNamed(name: string): Pipeline;
  questions: Question[];
  briefs: DraftTaskInput['briefs'];
  /** The ids of the stories and runs that the project has. */
  storyIds: string[];
  base: { ref: string; commit: string };
  /** With false, planning stops when one of its turns pauses. */
  wait?: boolean;
}

/** Also checks now for whatever would stop the story from being committed, so that nothing is spent in vain. */
export async function loadPlanningContext(place: ProjectFolders): Promise<PlanningContext> {
  const { project } = place;
  const stages = await loadRoles(project, 'plan');
  const { plan } = await loadRolePlan(project, { id: 'plan', title: 'plan', name: 'plan', stages });
  const { config } = plan;
  const { library } = await checkConfig(project, { gates: GATES });
  const pipelines = await everyPipeline(library);
  const roles = ROLES.map((name) => {
    const role = stages.find((stage) => stage.name === name);
    if (role) return [name, { ...role, writes: [] }];
    throw new UserError(`.harness/pipelines/roles/plan.yaml has no ${name}.`, {
      next: `It needs: ${ROLES.join(', ')}.`,
    });
  });
  const base = await resolveBase(project.top, config.base_branch);
  await refuseBadLanding(place, config, base.ref);
  await checkRunnable(project, plan, base.commit);
  const items = await readItems(outboxDir(place.home.dir, place.key));
  const filed = items.map(({ brief }) => brief);
  return {
    place,
    config,
    plan,
    roles: Object.fromEntries(roles) as PlanningContext['roles'],
    pipelines: pipelines.flatMap(({ pipeline, errors }) => (errors.length === 0 && pipeline) || []),
    pipelineNamed(name) {
      const { pipeline, errors } = pipelines.find((one) => one.name === name) ?? {};
      if (!errors) throw new UserError(unknownPipeline(library, name).join());
      if (!pipeline || errors.length > 0) throw refusal(errors);
      return pipeline;
    },
    questions: questionsFor(...(await loadChecklists(project)), filed),
    briefs: items.flatMap(({ brief, closure }) => (closure ? [] : brief)),
    storyIds: [
      ...(await listStories(project, config)).map(storyIdOf),
      ...(await plannedIds(project, config)),
      ...(await runIds(place)),
    ],
    base,
  };
}

async function refuseBadLanding({ project }: ProjectFolders, config: Config, base: string): Promise<void> {
  const problem = pathProblem(config.stories_dir);
  if (problem) throw new UserError(`A story cannot be committed in stories_dir: ${problem}`);
  if (config.base_branch === undefined && isOwnBranch(base, config.branch_prefix)) {
    throw new UserError(`The only base to be found is ${base}, which is a run's or a plan's branch.`, {
      next: 'Set base_branch in .harness/config.yaml.',
    });
  }
  if (config.branch_prefix === planBranch('')) {
    throw new UserError(`Planned stories go on ${planBranch('<id>')}, so runs cannot use that name too.`, {
      next: 'Change branch_prefix in .harness/config.yaml.',
    });
  }
  if (await branchTip(project.top, 'plan')) {
    throw new UserError(`git cannot make the branch ${planBranch('<id>')} while the branch plan exists.`, {
      next: 'Rename it: `git branch -m plan NEW`.',
    });
  }
}

export const draftRulesOf = (
  { config, questions, storyIds }: PlanningContext,
  { progress }: Draft,
  pipeline: Pipeline,
  attended: boolean,
): DraftRules => ({
  config,
  pipeline,
  questions: questions.map(({ id }) => id),
  attended,
  criteria: progress.request.criteria,
  stories: storyIds,
});

export const taskOf = ({ config, questions, briefs }: PlanningContext, request: Request, pipeline: Pipeline): string =>
  draftTask({ request, pipeline, config, questions, briefs });
