import { copyFile, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { CheckResult } from '../agents/outputs/build.js';
import { besideApp } from '../gates/app/index.js';
import { withoutSprintDocuments } from '../build/steps.js';
import { treeEnv } from '../gates/trees/env.js';
import type { JobSpec } from '../platform/jobs/job.js';
import { pathMatcher } from '../platform/files/patterns.js';
import type { Env } from '../platform/processes/variables.js';
import type { Stage } from '../project/pipelines/schema.js';
import { stepDir } from '../run/folder/store.js';
import { sprintOf } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { withoutMachinePaths } from '../run/view/portable.js';

/** Where a turn works, and what it is shown of the run. */
export interface Site {
  cwd: string;
  top: string;
  outputs: string;
  inputs: string;
  kit: string;
  temp: string;
  /** Folders that the turn may not write to, even if they lie in the system's temporary folder. */
  protected: string[];
  env: Env;
  state: RunState;
}

/** These variables would reveal the path of the checkout, or of the home, from which every run can be read. */
const REVEALING_VARIABLE = /^(PWD|OLDPWD|INIT_CWD|STORYRUN_HOME|_|npm_.*)$/;

export async function siteFor(
  context: StepContext,
  step: StepOf<'turn'>,
  stage: Stage,
  scratch: string,
): Promise<Site> {
  const site = stage.scores ? await blindSite(context, scratch) : worktreeSite(context, step, scratch);
  for (const folder of [site.outputs, site.inputs, site.temp]) await mkdir(folder, { recursive: true });
  return site;
}

function worktreeSite(context: StepContext, step: StepOf<'turn'>, scratch: string): Site {
  const { state } = context;
  return {
    cwd: context.workspace.worktreeDir,
    top: context.workspace.worktreeTop,
    // There is one folder for each conversation, so that a resumed turn keeps what it had written.
    outputs: join(stepDir(context.runDir, step.resumes?.outputsOf ?? step.id), 'outputs'),
    inputs: join(context.step.dir, 'inputs'),
    kit: join(context.step.dir, 'kit'),
    temp: scratch,
    protected: [state.where.top, context.homeDir],
    env: treeEnv(context, 'worktree'),
    state,
  };
}

/**
 * A scoring judge works on an export of the code, with no history or sprint documents, in a folder that does not lead
 * to the run.
 */
async function blindSite(context: StepContext, scratch: string): Promise<Site> {
  const { workspace, plan, state } = context;
  const top = join(scratch, 'code');
  const inputs = join(scratch, 'inputs');
  const documents = [plan.build?.settings.sprints_dir ?? [], '.harness'].flat();
  const cwd = await workspace.exportTo(top, state.tree ?? state.base, pathMatcher(documents));
  const env = Object.entries(treeEnv(context, 'clone')).filter(([name]) => !REVEALING_VARIABLE.test(name));
  const evidence = await copyEvidence(state, inputs);
  return {
    cwd,
    top,
    inputs,
    outputs: join(scratch, 'outputs'),
    kit: join(scratch, `kit-${basename(context.step.dir)}`),
    temp: join(scratch, 'tmp'),
    protected: [],
    env: { ...Object.fromEntries(env), GIT_CEILING_DIRECTORIES: scratch },
    state: { ...state, proof: withoutPaths(state), build: state.build && { ...state.build, evidence } },
  };
}

/** Starts the app alongside the turn, if the stage judges the running app. */
export async function withAppFor(context: StepContext, { scores }: Stage, job: JobSpec): Promise<JobSpec> {
  const { build, candidate } = context.state;
  const { app, checks = [] } = sprintOf(build)?.contract ?? {};
  if (!scores || scores.of === 'code' || !app || !candidate) return job;
  return besideApp(context, { commit: await withoutSprintDocuments(context, candidate.commit), app, checks }, job);
}

/** A test's message may name a log or the clone, and from there the run's folder could be found. */
function withoutPaths({ proof, where }: RunState): RunState['proof'] {
  const portable = withoutMachinePaths(where);
  return (
    proof && {
      ...proof,
      warnings: proof.warnings.map(portable),
      expectations: proof.expectations.map((one) => ({ ...one, detail: portable(one.detail) })),
    }
  );
}

async function copyEvidence({ build, where }: RunState, inputs: string): Promise<CheckResult[]> {
  await mkdir(inputs, { recursive: true });
  const copies: CheckResult[] = [];
  for (const check of build?.evidence ?? []) {
    const screenshots = check.screenshots.map((path) => join(inputs, `check-${copies.length + 1}-${basename(path)}`));
    for (const [at, path] of check.screenshots.entries()) await copyFile(path, screenshots[at] as string);
    copies.push({ ...check, screenshots, output: check.output.replaceAll(where.dir, '…') });
  }
  return copies;
}
