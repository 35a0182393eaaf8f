import { basename, join, resolve } from 'node:path';
import { UserError } from '../../core/errors.js';
import { isResolver } from '../../core/pipeline.js';
import { planChanges, type PlanChanges } from '../../core/plan-changes.js';
import type { Plan } from '../../core/plan.js';
import { quoted, suggest } from '../../core/read/problem.js';
import type { RunState } from '../../core/run/state.js';
import { hasPassed } from '../../core/build/state.js';
import { adviceFor, holdOf } from '../../core/run/status.js';
import { loadBuildPlan } from '../../host/project/build.js';
import { exists, writeText } from '../../host/files.js';
import { loadErrandPlan, outlineOf } from '../../host/project/errand.js';
import { findStory, loadConfig, loadPlan } from '../../host/project/index.js';
import { plannedInPlaceOf } from '../../host/project/planned.js';
import { withResolver } from '../../host/project/resolver.js';
import { readPlan, savePlan } from '../../host/runs/store.js';
import { isPastLimit } from '../batch/limits.js';
import { say } from '../output.js';
import { facts, indent } from './describe.js';
import type { Link } from './link.js';
import type { LocatedRun } from './locate.js';
import { checkRunnable, refuseNewerBase } from './refusals.js';
import { handOver, lookUntil, post } from './requests.js';
import { shellEnv } from './shell.js';
import type { Admission, StartOptions } from './start.js';
import { statusJson } from './status-json.js';
import { hasSetting } from '../../host/project/loose.js';

export interface ResumeOptions extends StartOptions {
  stage?: string;
  skip?: boolean;
  /** The story's file, when the person named one. */
  file?: string;
}

interface Refrozen extends PlanChanges {
  plan: Plan;
  warnings: string[];
  payers: string[];
}

async function readAgain({ project, state }: LocatedRun, old?: Plan, named?: string): ReturnType<typeof loadPlan> {
  if (old?.errand) return loadErrandPlan(project, outlineOf(old, old.errand));
  if (old?.build) return loadBuildPlan(project, state.id, old.build);
  if (state.kind !== 'story') {
    throw new UserError(`The frozen plan of ${state.id}, which holds its tasks, is missing or damaged.`, {
      next: 'Give the command that started it again.',
    });
  }
  const file = named ?? old?.storyFile ?? (await findStory(project, (await loadConfig(project)).config, state.id));
  const path = resolve(project.root, file);
  if (!old || (await exists(path)) || (await plannedInPlaceOf(project, old.config, path)))
    return loadPlan(project, file, { pipeline: old?.chosenPipeline });
  // The checkout may be on a branch that lacks the story. The config is still read afresh.
  const copy = join(state.where.dir, 'story', basename(old.storyFile));
  await writeText(copy, old.storyText);
  const { plan, warnings } = await loadPlan(project, copy, { pipeline: old.chosenPipeline });
  return {
    plan: { ...plan, storyFile: old.storyFile },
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
export async function refreeze(run: LocatedRun, file?: string, known?: Plan): Promise<Refrozen> {
  const { project, state } = run;
  refuseMoveWithinRepository(run);
  const old = await readPlan(state.where.dir, state.plan).catch(() => known);
  const { plan: read, warnings } = await readAgain(run, old, file);
  // Its setup and its conversations are where they began, so only a config that names a sandbox changes it.
  if (old && !state.completed && !(await hasSetting(project, 'sandbox')))
    read.config = { ...read.config, sandbox: old.config.sandbox };
  const plan = state.refresh || old?.pipeline.stages.some(isResolver) ? await withResolver(project, read) : read;
  const { payers } = await checkRunnable(project, plan, state.base);
  const lost = { changes: ['the whole plan, since its frozen copy was missing or damaged'], rework: false };
  return { plan, warnings, payers, ...(old ? planChanges(old, plan) : lost) };
}

export function sayWhatIsTakenUp(link: Link, state: RunState, { changes, warnings, payers }: Refrozen): void {
  say(facts(['Paid by', payers.join('; ')], ['Temporal', statusJson(state, link.engine()).ui_url]));
  for (const warning of warnings) say(`note: ${warning}`, 'yellow');
  say(changes.length > 0 ? `Changed in the plan:\n${indent(changes.join('\n'))}` : 'The plan is unchanged.');
}

function refuseUnknownStage({ pipeline }: Plan, stage: string | undefined): void {
  const names = pipeline.stages.map(({ name }) => name);
  if (stage === undefined || names.includes(stage)) return;
  throw new UserError(`The ${pipeline.name} pipeline has no stage ${quoted(stage)}.`, { next: suggest(stage, names) });
}

function refuseMisfit(state: RunState, { stage, skip }: ResumeOptions): void {
  const { id, kind, hold, build } = state;
  if (hold && (hold.status === 'waiting' || (build?.phase === 'end' && !hasPassed(build)))) {
    const advice = adviceFor(state, hold.status === 'waiting' ? hold : { ...hold, code: 'build_failed' });
    throw new UserError(
      hold.status === 'waiting' ? `${id} waits for an approval.` : `${id} has no sprint left to try.`,
      { next: advice },
    );
  }
  if (stage !== undefined && kind !== 'story')
    throw new UserError(`${id} is not a story, so it has no stage to enter at.`, { next: 'Leave --stage out.' });
  if (skip && build?.phase !== 'exhausted')
    throw new UserError(`${id} has no sprint that is out of attempts.`, { next: 'Leave --skip out.' });
}

/** For a run that is on hold, or about to be. */
export async function admitResume(run: LocatedRun, options: ResumeOptions): Promise<Admission> {
  const { stage, allowRed, skip } = options;
  refuseMisfit(run.state, options);
  await refuseNewerBase(run.state);
  const refrozen = await refreeze(run, options.file);
  const { plan, changes, rework } = refrozen;
  refuseUnknownStage(plan, stage);
  return {
    story: plan.story,
    async begin(link, batch) {
      await link.start();
      const state = await onceStopped(link, run.state);
      if (!holdOf(state) && (changes.length > 0 || stage !== undefined)) {
        throw new UserError(`${state.id} has not stopped yet, and its running step cannot take up a change.`, {
          next: `\`storyrun pause ${state.id} --now\` stops it; then resume.`,
        });
      }
      const verb = state.hold?.status === 'queued' ? 'Still queued:' : 'Resuming';
      say(holdOf(state) ? `${verb} ${state.id}` : `${state.id} has not paused yet, and now will not`, 'bold');
      sayWhatIsTakenUp(link, state, refrozen);
      if (rework && stage === undefined) say('The story asks for different work, so it starts at its first stage.');
      if (batch) await post(state, { type: 'bind', batch });
      else if (await isPastLimit(run, state)) {
        say(`The limits of ${state.batch} no longer bind it.`);
        await post(state, { type: 'bind', batch: null });
      }
      const digest = await savePlan(state.where.dir, plan);
      await post(state, { type: 'resume', plan: digest, changes, rework, stage, allowRed, skip }, shellEnv());
      return handOver(link, state);
    },
  };
}

/** A run that is moments from its hold is let reach it, so that its work is saved and its allowances are renewed. */
async function onceStopped(link: Link, state: RunState): Promise<RunState> {
  if (holdOf(state) || (state.hold?.status === 'paused' && !state.hold.urgent)) return state;
  await link.nudge(state);
  return (await lookUntil(state, (now) => !now.hold || holdOf(now) !== null)).state;
}
