import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { GateContext } from '../../gates/context.js';
import { excludedPaths } from '../../gates/trees/copied-files.js';
import { tearDown } from '../../gates/trees/worktree.js';
import { UserError } from '../../platform/errors.js';
import { remove } from '../../platform/files/folders.js';
import type { Project } from '../../platform/git/types.js';
import { placeTrees } from '../../platform/git/workspace/trees-folder.js';
import { openWorkspace } from '../../platform/git/workspace/workspace.js';
import { homeDir, openHome } from '../../platform/home.js';
import { startJob, stopJobsUnder } from '../../platform/jobs/index.js';
import { stepJobs } from '../../platform/jobs/step.js';
import type { Env } from '../../platform/processes/variables.js';
import { Mask } from '../../platform/secrets/mask.js';
import { say } from '../../platform/terminal/output.js';
import type { Config } from '../../project/config/schema.js';
import { secretsOf } from '../../run/folder/secrets.js';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface TrialSetup {
  project: Project;
  config: Config;
  env: Env;
  /** Set by a caller that handles Ctrl-C itself, so that a signal between two trials stops the second one. */
  signal?: AbortSignal;
  /** Shows progress. The default writes each note to stderr. */
  note?: (text: string) => void;
}

/**
 * Runs `work` in a temporary clone, in the same place as a run's worktree would be. Jobs are detached processes, so
 * they are stopped here however `work` ends.
 */
export async function inTemporaryClone<T>(
  { project, config, env, signal: earlier, note: show = (text) => say(`${text} ...`, 'dim') }: TrialSetup,
  work: (context: GateContext) => Promise<T>,
): Promise<T> {
  const mask = new Mask(await secretsOf(project.root, config, env));
  const start: typeof startJob = (jobDir, spec) => startJob(jobDir, { ...spec, secrets: mask.secrets });
  const home = await openHome(homeDir(env));
  await mkdir(join(home.dir, 'trials'), { recursive: true });
  const dir = await mkdtemp(join(home.dir, 'trials', 'doctor-'));
  placeTrees(dir, project.top);
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  const note = async (text: string): Promise<void> => show(text);
  const branch = `${config.branch_prefix}doctor`;
  const context: GateContext = {
    step: stepJobs({ dir: join(dir, 'steps', 'trials'), signal: stop.signal, start, note }),
    workspace: openWorkspace({ project, dir, branch, env, exclude: excludedPaths(config) }),
    project,
    config,
    env,
    homeDir: home.dir,
    runDir: dir,
    resultsDir: join(dir, 'results'),
    nonce: randomUUID(),
    mask,
    withSuiteSlot: (suite) => suite(),
  };
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  if (earlier?.aborted) interrupt();
  try {
    stop.signal.throwIfAborted();
    return await work(context);
  } catch (error) {
    throw stop.signal.aborted ? new UserError('Stopped before the trial had ended.') : error;
  } finally {
    await stopJobsUnder(join(dir, 'steps'));
    await tearDown({ ...context, step: stepJobs({ dir: join(dir, 'steps', 'teardown'), note }) });
    await context.workspace.removeTrees();
    await remove(dir);
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
