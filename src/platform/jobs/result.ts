import { appendFileSync } from 'node:fs';
import { isAlive } from '../processes/processes.js';
import { jobFiles, readProgress, readResult, supervisorOf, wasAskedToStop, writeResult } from './folder.js';
import { JobProcesses } from './job-processes.js';
import { endedAs, type JobResult } from './job.js';

/** True while any process of the job lives. It changes nothing. */
export async function isRunning(dir: string): Promise<boolean> {
  const supervisor = supervisorOf(dir);
  if (!supervisor || readResult(dir)) return false;
  return isAlive(supervisor) || new JobProcesses(supervisor, readProgress(dir).processes).search().length > 0;
}

/** Undefined until the job has ended. If its supervisor has died, this ends what is left and records the result. */
export async function resultOf(dir: string): Promise<JobResult | undefined> {
  const supervisor = supervisorOf(dir);
  if (!supervisor || isAlive(supervisor)) return readResult(dir);
  // The result is read only now, because a supervisor writes it just before it exits.
  const written = readResult(dir);
  if (written) return written;

  const { activeMs, command, processes, result } = readProgress(dir);
  await new JobProcesses(supervisor, processes).end(command);
  // The supervisor may have died before it made these.
  for (const file of Object.values(jobFiles(dir))) appendFileSync(file, '');
  writeResult(dir, result ?? endedAs(wasAskedToStop(dir) ? 'stopped' : 'lost', activeMs));
  return readResult(dir);
}
