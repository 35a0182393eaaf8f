// All the jobs below a folder, such as a step's or a run's.
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { orIfMissing } from '../files/files.js';
import { readResult } from './folder.js';
import type { JobResult } from './job.js';
import { isRunning } from './result.js';
import { stopJob } from './stop.js';

async function jobsUnder(folder: string, isTop = true): Promise<string[]> {
  const entries = await orIfMissing(readdir(folder, { withFileTypes: true }), []);
  // A clone holds a project's files, which are many and may have any name.
  if (!isTop && entries.some(({ name }) => name === '.git')) return [];
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  // Jobs write the other folders of a step and of a run, and one that they named like a job could hold links.
  const isStep = basename(dirname(folder)) === 'steps' && /^\d+$/.test(basename(folder));
  const isRun = entries.some(({ name }) => name === 'state.json');
  const folders = names
    .filter((name) => (isStep ? name.endsWith('.job') : !isRun || name === 'steps'))
    .map((name) => join(folder, name));
  const found = await Promise.all(folders.map(async (path) => (path.endsWith('.job') ? path : jobsUnder(path, false))));
  return found.flat().sort();
}

/** One job that cannot be recorded as stopped does not leave the others running. */
export async function stopJobsUnder(folder: string): Promise<void> {
  const outcomes = await Promise.allSettled((await jobsUnder(folder)).map(stopJob));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

/** The folders of the jobs that are running. */
export async function runningJobsUnder(folder: string): Promise<string[]> {
  const jobs = await jobsUnder(folder);
  const running = await Promise.all(jobs.map(isRunning));
  return jobs.filter((_job, index) => running[index]);
}

/** The results of the jobs that have ended, by folder. */
export async function resultsUnder(folder: string): Promise<Map<string, JobResult>> {
  const jobs = (await jobsUnder(folder)).map((dir) => [dir, readResult(dir)]);
  return new Map(jobs.filter((job): job is [string, JobResult] => job[1] !== undefined));
}
