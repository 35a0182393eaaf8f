import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { excludedPaths, tearDown } from '../../gates/index.js';
import type { Lab } from '../../gates/types.js';
import { remove } from '../../host/git/folders.js';
import type { Project } from '../../host/git/types.js';
import { openWorkspace } from '../../host/git/workspace.js';
import { homeDir, openHome } from '../../host/home.js';
import { stopJobsUnder } from '../../host/jobs/index.js';
import type { Env } from '../../host/jobs/job.js';
import { stepContext } from '../../host/step.js';
import { say } from '../output.js';
import { placeTrees } from '../../host/git/trees-folder.js';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Trying {
  project: Project;
  config: Config;
  env: Env;
  /** Set by a caller that outlives a signal, so that one that came between two trials stops the next. */
  signal?: AbortSignal;
}

/** Runs `work` in a temporary clone, which lies where a run's would. Jobs are detached, so they are ended here however `work` ends. */
export async function inTemporaryLab<T>(
  { project, config, env, signal: earlier }: Trying,
  work: (lab: Lab) => Promise<T>,
): Promise<T> {
  const home = await openHome(homeDir(env));
  await mkdir(join(home.dir, 'trials'), { recursive: true });
  const dir = await mkdtemp(join(home.dir, 'trials', 'doctor-'));
  placeTrees(dir, project.top);
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  const note = async (text: string): Promise<void> => say(`${text} ...`, 'dim');
  const branch = `${config.branch_prefix}doctor`;
  const lab: Lab = {
    step: stepContext({ dir: join(dir, 'steps', 'trials'), signal: stop.signal, note }),
    workspace: openWorkspace({ project, dir, branch, env, exclude: excludedPaths(config) }),
    project,
    config,
    env,
    homeDir: home.dir,
    runDir: dir,
    resultsDir: join(dir, 'results'),
    nonce: randomUUID(),
    withSuiteSlot: (suite) => suite(),
  };
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  if (earlier?.aborted) interrupt();
  try {
    stop.signal.throwIfAborted();
    return await work(lab);
  } catch (error) {
    throw stop.signal.aborted ? new UserError('Stopped before the trial had ended.') : error;
  } finally {
    await stopJobsUnder(join(dir, 'steps'));
    await tearDown({ ...lab, step: stepContext({ dir: join(dir, 'steps', 'teardown'), note }) });
    await lab.workspace.removeTrees();
    await remove(dir);
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
