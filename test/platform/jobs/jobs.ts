import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { supervisorOf } from '../../../src/platform/jobs/folder.js';
import { awaitJob, jobFiles, startJob, stopJobsUnder } from '../../../src/platform/jobs/index.js';
import type { JobSpec } from '../../../src/platform/jobs/job.js';
import { identify } from '../../../src/platform/processes/processes.js';

const roots: string[] = [];
afterAll(async () => {
  for (const root of roots) {
    await stopJobsUnder(root);
    rmSync(root, { recursive: true, force: true });
  }
});

export async function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(20)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`Still false after a minute: ${look}`);
}

/** Shell text that waits for a file, so that the test decides when a job goes on. */
export const waitFor = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;

/** Shell text that leaves a sleeping process in a session of its own, with its id in the file `name`. */
export const daemon = (name: string) =>
  `node -e 'const c = require("child_process").spawn("sleep", ["300"], { detached: true, stdio: "inherit" });
  c.unref(); require("fs").writeFileSync("${name}", c.pid + "\\n")'`;

/** A temporary folder with one job in it, whose commands run at the top. */
export function jobPlace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-jobs-')));
  roots.push(root);
  const dir = join(root, 'a.job');
  const path = (name: string) => join(root, name);
  const read = (name: string) => (existsSync(path(name)) ? readFileSync(path(name), 'utf8') : '');
  const spec = (script: string, more: Partial<JobSpec> = {}): JobSpec => ({
    argv: ['sh', '-c', script],
    cwd: root,
    env: { PATH: process.env.PATH! },
    timeoutMs: 100_000,
    ...more,
  });
  const start = (script: string, more?: Partial<JobSpec>) => startJob(dir, spec(script, more));
  const pidIn = async (name: string) => Number(await until(() => read(name).trim()));
  return {
    root,
    dir,
    path,
    read,
    spec,
    start,
    pidIn,
    run: (script: string, more?: Partial<JobSpec>) => start(script, more).then(() => awaitJob(dir)),
    /** The process whose id the job writes to this file. It must be alive. */
    living: async (name: string) => {
      const pid = await pidIn(name);
      return until(() => identify(pid));
    },
    supervisor: () => supervisorOf(dir)!,
    stdout: () => readFileSync(jobFiles(dir).stdoutFile, 'utf8'),
    stderr: () => readFileSync(jobFiles(dir).stderrFile, 'utf8'),
  };
}
