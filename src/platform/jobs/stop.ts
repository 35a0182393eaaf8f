import { isAlive, signalProcess } from '../processes/processes.js';
import { waitUntil } from '../processes/wait-until.js';
import { askToStop, readProgress, readResult, supervisorOf } from './folder.js';
import { JobProcesses } from './job-processes.js';
import { resultOf } from './result.js';

/** A little more than a supervisor takes to get from SIGINT to SIGKILL. */
const SUPERVISOR_MS = 2300;
const DEATH_MS = 5000;

/** Ends the job and all that it started. A job whose supervisor is still on its way never runs. */
export async function stopJob(dir: string): Promise<void> {
  if (readResult(dir)) return;
  // The stop file is written before the claim is read. The supervisor does the reverse, so one of the two sees the
  // other.
  askToStop(dir);
  const supervisor = supervisorOf(dir);
  if (!supervisor) return;

  signalProcess(supervisor, 'SIGINT');
  signalProcess(supervisor, 'SIGCONT');
  if (!(await waitUntil(SUPERVISOR_MS, () => readResult(dir) !== undefined || !isAlive(supervisor)))) {
    signalProcess(supervisor, 'SIGKILL');
    await new JobProcesses(supervisor, readProgress(dir).processes).kill();
    await waitUntil(DEATH_MS, () => !isAlive(supervisor));
  }
  await resultOf(dir);
}
