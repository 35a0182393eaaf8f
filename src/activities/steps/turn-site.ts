import { copyFile, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { besideApp } from '../../checks/index.js';
import type { CheckResult } from '../../core/build/schemas.js';
import { sprintOf } from '../../core/build/state.js';
import { pathMatcher } from '../../core/paths.js';
import type { Stage } from '../../core/pipeline.js';
import type { RunState, StepOf } from '../../core/run/state.js';
import { treeEnv } from '../../gates/index.js';
import type { Env, JobSpec } from '../../host/jobs/job.js';
import { stepDir } from '../../host/runs/store.js';
import type { Desk } from '../desk.js';
import { withoutPapers } from './sprint.js';

/** Where a turn works, and what it is shown of the run. */
export interface Site {
  cwd: string;
  top: string;
  outputs: string;
  inputs: string;
  kit: string;
  temp: string;
  /** Closed to it, even where they lie in the system's temporary folder. */
  protected: string[];
  env: Env;
  state: RunState;
}

/** The shell's own place is the checkout, and from the home every run can be read. */
const TELLING_VARIABLE = /^(PWD|OLDPWD|INIT_CWD|STORYRUN_HOME|_|npm_.*)$/;

export async function siteFor(desk: Desk, step: StepOf<'turn'>, stage: Stage, scratch: string): Promise<Site> {
  const site = stage.scores ? await blindSite(desk, scratch) : worktreeSite(desk, step, scratch);
  for (const folder of [site.outputs, site.inputs, site.temp]) await mkdir(folder, { recursive: true });
  return site;
}

function worktreeSite(desk: Desk, step: StepOf<'turn'>, scratch: string): Site {
  const { state } = desk;
  return {
    cwd: desk.workspace.worktreeDir,
    top: desk.workspace.worktreeTop,
    // One for each conversation: a turn that is resumed goes on with what it had written.
    outputs: join(stepDir(desk.runDir, step.resumes?.outputsOf ?? step.id), 'outputs'),
    inputs: join(desk.step.dir, 'inputs'),
    kit: join(desk.step.dir, 'kit'),
    temp: scratch,
    protected: [state.where.top, desk.world.home.dir],
    env: treeEnv(desk, 'worktree'),
    state,
  };
}

/** An export of the code with no history and no papers, in a folder from which no path leads to the run. */
async function blindSite(desk: Desk, scratch: string): Promise<Site> {
  const { workspace, plan } = desk;
  const { state } = desk;
  const top = join(scratch, 'code');
  const inputs = join(scratch, 'inputs');
  const papers = [plan.build?.settings.sprints_dir ?? [], '.harness'].flat();
  const cwd = await workspace.exportTo(top, state.tree ?? state.base, pathMatcher(papers));
  const env = Object.entries(treeEnv(desk, 'clone')).filter(([name]) => !TELLING_VARIABLE.test(name));
  const evidence = await copyEvidence(state, inputs);
  return {
    cwd,
    top,
    inputs,
    outputs: join(scratch, 'outputs'),
    kit: join(scratch, `kit-${basename(desk.step.dir)}`),
    temp: join(scratch, 'tmp'),
    protected: [],
    env: { ...Object.fromEntries(env), GIT_CEILING_DIRECTORIES: scratch },
    state: { ...state, build: state.build && { ...state.build, evidence } },
  };
}

/** A judge of the running app gets it beside its turn. */
export async function withAppFor(desk: Desk, { scores }: Stage, job: JobSpec): Promise<JobSpec> {
  const { build, candidate } = desk.state;
  const { app, checks = [] } = sprintOf(build)?.contract ?? {};
  if (!scores || scores.of === 'code' || !app || !candidate) return job;
  return besideApp(desk, { commit: await withoutPapers(desk, candidate.commit), app, checks }, job);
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
