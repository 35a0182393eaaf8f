import { LOCAL_CONFIG } from '../../project/config/local.js';
import { describeOrigins, mergeAgentFlags } from '../../project/config/overrides.js';
import { join, resolve } from 'node:path';
import { GATES } from '../../gates/index.js';
import { UserError } from '../../platform/errors.js';
import { exists, writeText } from '../../platform/files/files.js';
import { isCheckedOut } from '../../platform/git/repository/repository.js';
import { say } from '../../platform/terminal/output.js';
import { loadConfig } from '../../project/config/load.js';
import { hasSetting } from '../../project/config/loose.js';
import { isResolver } from '../../project/pipelines/schema.js';
import { planChanges, type PlanChanges } from '../../project/plan/changes.js';
import { loadBuildPlan } from '../../project/plan/load-build.js';
import { loadTaskPlan, outlineOf } from '../../project/plan/load-task.js';
import { loadPlan } from '../../project/plan/load.js';
import type { Plan } from '../../project/plan/plan.js';
import { withResolver } from '../../project/plan/resolver.js';
import { frozenYaml, withStoryOf } from '../../project/stories/copies.js';
import { findStory } from '../../project/stories/find.js';
import { plannedInPlaceOf } from '../../project/stories/planned.js';
import { refuseNewerBase, refuseReopening } from '../branch/refusals.js';
import { readPlan, savePlan } from '../folder/store.js';
import type { Link } from '../handle/engine-connection.js';
import type { LocatedRun } from '../handle/locate.js';
import type { Reopening } from '../handle/remote-requests.js';
import { send, waitForState } from '../handle/requests.js';
import { shellEnv } from '../handle/shell.js';
import { isPastLimit } from '../limits/read.js';
import type { Round } from '../state/records.js';
import type { RunState } from '../state/state.js';
import { holdOf } from '../state/status.js';
import { refuse } from '../transitions/refusals.js';
import { facts, indent } from '../view/describe.js';
import { statusJson } from '../view/status-json.js';
import type { Admission, StartOptions } from './options.js';
import { checkRunnable } from './refusals.js';

export interface ResumeOptions extends StartOptions {
  stage?: string;
  skip?: boolean;
  /** The story's file, when the person named one. */
  file?: string;
}

type Rereading = Pick<ResumeOptions, 'file' | 'agentFlags'>;

interface Refrozen extends PlanChanges {
  plan: Plan;
  warnings: string[];
  payers: string[];
}

async function readAgain(
  { project, state }: LocatedRun,
  old: Plan | undefined,
  { file: named, agentFlags }: Rereading,
): ReturnType<typeof loadPlan> {
  if (agentFlags && state.kind !== 'story') {
    throw new UserError(`--agent, --model and --effort are for stories, and ${state.id} is not one.`, {
      next: `Set them in ${LOCAL_CONFIG}, and leave the flags out.`,
    });
  }
  if (old?.taskRun) return loadTaskPlan(project, outlineOf(old, old.taskRun));
  if (old?.build) return loadBuildPlan(project, state.id, old.build);
  if (state.kind !== 'story') {
    throw new UserError(`The frozen plan of ${state.id}, which holds its tasks, is missing or damaged.`, {
      next: 'Give the command that started it again.',
    });
  }
  const file = named ?? old?.storyFile ?? (await findStory(project, (await loadConfig(project)).config, state.id));
  const path = resolve(project.root, file);
  const options = {
    pipeline: old?.chosenPipeline,
    agentFlags: mergeAgentFlags(old?.agentFlags, agentFlags),
    gates: GATES,
  };
  if (!old || (await exists(path)) || (await plannedInPlaceOf(project, old.config, path)))
    return loadPlan(project, file, options);
  // The checkout may be on a branch that lacks the story. The config is still read afresh.
  const copy = join(state.where.dir, 'story', `${old.story.story.id}.yaml`);
  await writeText(copy, frozenYaml(old));
  const { plan, warnings } = await loadPlan(project, copy, options);
  return {
    plan: withStoryOf(old, plan),
    warnings: [...warnings, `${old.storyFile} is gone, so the story stays as it was frozen.`],
  };
}

function refuseMoveWithinRepository({ project, state: { id, where } }: LocatedRun): void {
  if (where.root === project.root) return;
  throw new UserError(
    `The commits of ${id} have the project in ${where.root}, and it has since moved within its repository.`,
    {
      next: `Move it back to go on with ${id}, or merge its branch by hand.`,
    },
  );
}

/** Reads the plan again as the person has left it, and refuses it as `run` would. */
export async function refreeze(run: LocatedRun, asked: Rereading = {}, known?: Plan): Promise<Refrozen> {
  const { project, state } = run;
  refuseMoveWithinRepository(run);
  const old = await readPlan(state.where.dir, state.plan).catch(() => known);
  const { plan: read, warnings } = await readAgain(run, old, asked);
  // The run's setup and conversations are inside its sandbox, so only a config that names another one changes it.
  if (old && !state.completed && !(await hasSetting(project, 'sandbox')))
    read.config = { ...read.config, sandbox: old.config.sandbox };
  const plan = state.refresh || old?.pipeline.stages.some(isResolver) ? await withResolver(project, read) : read;
  const { payers } = await checkRunnable(project, plan, state.base);
  const lost = {
    changes: ["everything, since the run's own copy was missing or damaged"],
    rework: false,
    onlySpending: false,
  };
  return { plan, warnings, payers, ...(old ? planChanges(old, plan) : lost) };
}

/**
 * Nobody has asked for a round, and the checkout may be on anybody's branch just then. So a round keeps the run's plan,
 * and takes up only a new dollar cap.
 */
export async function planForRound({ project, state }: LocatedRun): Promise<Refrozen> {
  const old = await readPlan(state.where.dir, state.plan);
  const { max_run_cost_usd } = (await loadConfig(project).catch(() => old)).config;
  const plan = { ...old, config: { ...old.config, max_run_cost_usd } };
  return {
    plan,
    warnings: [],
    payers: (await checkRunnable(project, plan, state.base)).payers,
    ...planChanges(old, plan),
  };
}

export function sayWhatIsTakenUp(link: Link, state: RunState, { plan, changes, warnings, payers }: Refrozen): void {
  say(
    facts(
      ['Settings', describeOrigins(plan.origins)],
      ['Paid by', payers.join('; ')],
      ['Temporal', statusJson(state, link.engine()).ui_url],
    ),
  );
  for (const warning of warnings) say(`note: ${warning}`, 'yellow');
  say(
    changes.length > 0
      ? `Changed since the run last read the story and the config:\n${indent(changes.join('\n'))}`
      : 'The story and the config are unchanged.',
  );
}

/** Checks a resume of a run that is on hold, or about to be. */
export async function admitResume(run: LocatedRun, options: ResumeOptions): Promise<Admission> {
  const { stage, allowRed, skip } = options;
  refuse(run.state, { type: 'resume', stage, skip });
  await refuseNewerBase(run.state);
  const refrozen = await refreeze(run, options);
  const { plan, changes, rework, onlySpending } = refrozen;
  refuse(run.state, { type: 'resume', stage }, plan);
  return {
    story: plan.story,
    async begin(link, batch) {
      await link.start();
      const state = await onceStopped(link, run.state);
      refuse(state, { type: 'resume', stage, changes }, plan);
      const verb = state.hold?.status === 'queued' ? 'Still queued:' : 'Resuming';
      say(holdOf(state) ? `${verb} ${state.id}` : `${state.id} has not paused yet, and now will not`, 'bold');
      sayWhatIsTakenUp(link, state, refrozen);
      if (rework && stage === undefined) say('The story asks for different work, so it starts at its first stage.');
      const isFreed = !batch && (await isPastLimit(run, state));
      if (isFreed) say(`The limits of ${state.batch} no longer bind it.`);
      const request = {
        plan: await savePlan(state.where.dir, plan),
        changes,
        rework,
        onlySpending,
        stage,
        allowRed,
        skip,
      };
      return send(link, state, { type: 'resume', ...request, batch: isFreed ? null : batch }, shellEnv());
    },
  };
}

export async function reopenRun(
  link: Link,
  run: LocatedRun,
  { note, stage }: Reopening,
  round?: Round,
): Promise<RunState> {
  const { id, branch, where } = run.state;
  await refuseReopening(run.state);
  const refrozen = await (round ? planForRound(run) : refreeze(run));
  refuse(run.state, { type: 'reopen', stage, rework: refrozen.rework }, refrozen.plan);
  await link.start();
  say(`Reopening ${id}`, 'bold');
  sayWhatIsTakenUp(link, run.state, refrozen);
  if (await isCheckedOut(run.project.top, branch))
    say(`${branch} is checked out. Switch away before the work is done, or it cannot be delivered.`, 'yellow');
  const plan = await savePlan(where.dir, refrozen.plan);
  return send(link, run.state, { type: 'reopen', plan, note, stage, round }, shellEnv());
}

/** Lets a run that is about to stop do so first, so that its work is saved and its allowances are renewed. */
async function onceStopped(link: Link, state: RunState): Promise<RunState> {
  if (holdOf(state) || (state.hold?.status === 'paused' && !state.hold.urgent)) return state;
  await link.syncRun(state);
  return waitForState(state, (now) => !now.hold || holdOf(now) !== null);
}
