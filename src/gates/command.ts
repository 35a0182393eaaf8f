import { lastLines } from '../core/gates/evidence.js';
import type { Trial } from '../core/gates/trial.js';
import { formatDuration } from '../core/text.js';
import { readTail } from '../host/files.js';
import type { JobSpec } from '../host/jobs/job.js';
import type { FinishedJob } from '../host/step.js';
import { treeEnv } from './env.js';
import type { TreeName } from './env.js';
import { enclosureFor } from './sandbox.js';
import type { Lab } from './types.js';

export const dirOf = ({ workspace }: Lab, tree: TreeName): string =>
  tree === 'clone' ? workspace.cloneDir : workspace.worktreeDir;

export function shellJob(lab: Lab, tree: TreeName, command: string): JobSpec {
  return {
    argv: ['/bin/sh', '-c', command],
    cwd: dirOf(lab, tree),
    env: treeEnv(lab, tree),
    timeoutMs: lab.config.command_timeout_seconds * 1000,
    mergeOutput: true,
    sandbox: enclosureFor(lab, tree),
  };
}

/** What a job's ending says, before any report is read. */
export async function trialOf(job: FinishedJob): Promise<Trial> {
  const tail = lastLines(`${await readTail(job.stdoutFile)}\n${await readTail(job.stderrFile)}`);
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
