import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeJson } from '../files/files.js';
import { readStored, unlessDamaged } from '../files/stored.js';
import { awaitJob, hasStarted, jobFiles, startJob, withEarlySupervisor } from './index.js';
import type { JobResult, JobSpec } from './job.js';
import type { TimedCommand } from './timed-commands.js';

/** Thrown out of a step that a person paused or cancelled. The step runs again on resume. */
export class Interrupted extends Error {}

export interface FinishedJob extends JobResult {
  stdoutFile: string;
  stderrFile: string;
}

/**
 * One step of a run, as the code that does its work sees it. A step may be entered many times, after a crash or a
 * pause, and then finds again by label whatever it had finished or started. Labels are unique within the step.
 */
export interface StepJobs {
  dir: string;
  /** Does `work` unless its result is on file. The result must survive JSON. */
  once<T>(label: string, work: () => Promise<T>): Promise<T>;
  /** Runs a command to its end, or re-attaches to it. `prepare` is called only when it has to be started. */
  job(label: string, prepare: () => Promise<JobSpec>, timed?: TimedCommand): Promise<FinishedJob>;
  /** Tells the person what is going on, once for each text, and how long the `timed` command usually takes. */
  note(text: string, timed?: TimedCommand): Promise<void>;
}

interface StepOptions {
  dir: string;
  /** Aborting it ends the wait and leaves the job running. */
  signal?: AbortSignal;
  /** Starts a job, or throws Interrupted. */
  start?: (dir: string, spec: JobSpec) => Promise<void>;
  note?: (text: string) => Promise<void>;
}

const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGHUP'];
const MAX_LOSSES = 3;

const wasLost = ({ ending, signal }: JobResult): boolean =>
  ending === 'lost' || (ending === 'exited' && OUTSIDE_SIGNALS.includes(signal ?? ''));

export function stepJobs({ dir, signal, start = startJob, note = async () => {} }: StepOptions): StepJobs {
  async function once<T>(label: string, work: () => Promise<T>): Promise<T> {
    const file = join(dir, `${label}.json`);
    const kept = await unlessDamaged(readStored<{ value: T }>(file));
    if (kept) return kept.value;
    signal?.throwIfAborted();
    const value = await work();
    await writeJson(file, { format: 1, value });
    return value;
  }

  // A command that was stopped or lost says nothing about the code, so it starts again under the next key.
  async function job(label: string, prepare: () => Promise<JobSpec>): Promise<FinishedJob> {
    await mkdir(dir, { recursive: true });
    for (let tries = 1, losses = 0; ; tries++) {
      const jobDir = join(dir, `${label}.${tries}.job`);
      if (!(await hasStarted(jobDir))) {
        // An aborted entry may already have a successor, and must neither prepare the same tree nor start work in it.
        signal?.throwIfAborted();
        await withEarlySupervisor(jobDir, async () => {
          const spec = await prepare();
          signal?.throwIfAborted();
          await start(jobDir, spec);
        });
      }
      const result = await awaitJob(jobDir, { signal });
      if (result.ending === 'stopped' || (wasLost(result) && ++losses <= MAX_LOSSES)) continue;
      return { ...result, ...jobFiles(jobDir) };
    }
  }

  return { dir, once, job, note };
}
