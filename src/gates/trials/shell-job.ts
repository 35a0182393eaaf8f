import { readTail } from '../../platform/files/files.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import type { FinishedJob } from '../../platform/jobs/step.js';
import { formatDuration } from '../../platform/text.js';
import { treeEnv, type TreeName } from '../trees/env.js';
import { lastLines } from '../evidence.js';
import type { Trial } from './trial.js';
import { enclosureFor } from '../trees/sandbox.js';
import type { GateContext } from '../context.js';

export const dirOf = ({ workspace }: Pick<GateContext, 'workspace'>, tree: TreeName): string =>
  tree === 'clone' ? workspace.cloneDir : workspace.worktreeDir;

export function shellJob(context: GateContext, tree: TreeName, command: string): JobSpec {
  return {
    argv: ['/bin/sh', '-c', command],
    cwd: dirOf(context, tree),
    env: treeEnv(context, tree),
    timeoutMs: context.config.command_timeout_seconds * 1000,
    mergeOutput: true,
    sandbox: enclosureFor(context, tree),
  };
}

const SEARCHED_BYTES = 500_000;

/** Describes a job by how it ended, before any report is read. */
export async function trialOf(job: FinishedJob): Promise<Trial> {
  const tail = lastLines(`${await readTail(job.stdoutFile, SEARCHED_BYTES)}\n${await readTail(job.stderrFile)}`);
  const failed = { passed: false, tail, log: job.stdoutFile, ms: job.activeMs };
  if (job.ending === 'timeout') {
    return { ...failed, fault: 'timeout', outcome: `did not finish in ${formatDuration(job.activeMs)}` };
  }
  if (job.ending !== 'exited') return { ...failed, fault: 'command', outcome: 'could not be run' };
  if (job.exitCode === 126 || job.exitCode === 127) {
    return { ...failed, fault: 'command', outcome: `needs a program that is missing (exit code ${job.exitCode})` };
  }
  if (job.exitCode === 0) return { ...failed, passed: true, outcome: 'passed' };
  return { ...failed, outcome: job.signal ? `was ended by ${job.signal}` : `exited with code ${job.exitCode}` };
}
