import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { packagePath } from '../package.js';
import { throughLauncher } from '../sandbox/job.js';
import { inheritedMarkers } from './job-processes.js';
import { supervisorOf } from './folder.js';
import type { JobSpec } from './job.js';

/** The one place where a job's processes begin. Neither the job's NODE_OPTIONS nor ours reach the supervisor. */
function launchSupervisor(dir: string): ChildProcessWithoutNullStreams {
  const env = { ...inheritedMarkers(), LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
  return spawn(process.execPath, [packagePath('dist/supervisor.cjs'), dir], { cwd: '/', env, detached: true });
}

const early = new Map<string, ChildProcessWithoutNullStreams>();

/**
 * Starts a job's supervisor early, so that it loads while `work` prepares the job. It claims nothing until `startJob`
 * is called.
 */
export async function withEarlySupervisor(dir: string, work: () => Promise<void>): Promise<void> {
  const key = resolve(dir);
  if (early.has(key)) return work();
  const supervisor = launchSupervisor(key).on('error', () => {});
  early.set(key, supervisor);
  try {
    await work();
  } finally {
    // For a child that has just failed to start, Node would signal the id 0, which is our own process group.
    if (early.get(key) === supervisor && early.delete(key) && supervisor.pid) supervisor.kill('SIGKILL');
  }
}

function supervisorFor(dir: string): ChildProcessWithoutNullStreams {
  const waiting = early.get(dir);
  early.delete(dir);
  return waiting?.pid && waiting.exitCode === null && waiting.signalCode === null ? waiting : launchSupervisor(dir);
}

export async function hasStarted(dir: string): Promise<boolean> {
  return supervisorOf(dir) !== undefined;
}

/** Returns once the folder is claimed. However many start it, the command runs once. */
export async function startJob(dir: string, job: JobSpec): Promise<void> {
  if (await hasStarted(dir)) return;
  const spec = throughLauncher(job);
  const request = JSON.stringify({
    ...spec,
    cwd: resolve(spec.cwd),
    stdinFile: spec.stdinFile && resolve(spec.stdinFile),
    // JSON has no Infinity.
    timeoutMs: Math.min(spec.timeoutMs, Number.MAX_SAFE_INTEGER),
    idleMs: spec.idleMs === Infinity ? undefined : spec.idleMs,
    finalLine: spec.finalLine && { ...spec.finalLine, pattern: new RegExp(spec.finalLine.pattern).source },
  });
  await mkdir(dir, { recursive: true, mode: 0o700 });

  const supervisor = supervisorFor(resolve(dir));
  let complaint = '';
  await new Promise((done, fail) => {
    supervisor.on('error', fail).on('close', done);
    supervisor.stdout.on('data', done);
    supervisor.stderr.on('data', (chunk: Buffer) => (complaint += chunk.toString()));
    // A supervisor that dies before it reads is reported below.
    supervisor.stdin.on('error', () => {}).end(request);
  });
  for (const stream of supervisor.stdio) stream?.destroy();
  supervisor.unref();
  if (await hasStarted(dir)) return;
  throw new Error(`Cannot start the job in ${dir}: ${complaint.trim() || 'its supervisor was killed.'}`);
}
