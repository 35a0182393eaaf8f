// Kills or freezes the processes of a test's own home. They are found through that home's files, so no others are hit.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { holderOf } from '../../src/engine/claims.js';
import { readProgress, supervisorOf } from '../../src/platform/jobs/folder.js';
import { runningJobsUnder } from '../../src/platform/jobs/index.js';
import { isAlive, signalProcess } from '../../src/platform/processes/processes.js';
import { until, type TestHome, type TestProject } from './project.js';

type Part = 'keeper' | 'worker' | 'server';

export const part = (home: TestHome, role: Part) => until(`the ${role}`, () => holderOf(home as never, role));

async function killAll(victims) {
  for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const victim of victims) signalProcess(victim, signal);
  await until('their death', () => !victims.some(isAlive));
}

export const kill = async (home: TestHome, ...roles: Part[]) =>
  killAll(await Promise.all(roles.map((role) => part(home, role))));

/** Stops the parts for as long as `meanwhile` takes. */
export async function freeze(home: TestHome, roles: Part[], meanwhile: () => Promise<unknown>) {
  const frozen = await Promise.all(roles.map((role) => part(home, role)));
  for (const one of frozen) signalProcess(one, 'SIGSTOP');
  try {
    await meanwhile();
  } finally {
    for (const one of frozen) signalProcess(one, 'SIGCONT');
  }
}

/** Kills the engine, and each job's supervisor and command. What a command has started is left for the engine to end. */
export async function reboot(home: TestHome) {
  const jobs = await runningJobsUnder(join(home.dir, 'runs'));
  const engine = (['keeper', 'worker', 'server'] as const).map((role) => holderOf(home as never, role));
  await killAll([...engine, ...jobs.flatMap((dir) => [supervisorOf(dir), readProgress(dir).command])].filter(Boolean));
}

/** Waits until a worker shows that it is following the running step. It runs no command, since one might revive the run. */
export function followedAgain(project: TestProject) {
  const since = Date.now();
  const live = join(project.record(), 'live.json');
  return until('a worker to follow the run', () => statSync(live).mtimeMs > since, 180_000);
}
