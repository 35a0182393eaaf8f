import { spawn } from 'node:child_process';
import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { awaitJob, hasStarted, withEarlySupervisor } from '../../../src/platform/jobs/index.js';
import { processTable, psTable } from '../../../src/platform/processes/processes.js';
import { jobPlace, until, waitFor } from './jobs.js';

const filesWith = (text: string, root: string) =>
  (readdirSync(root, { recursive: true }) as string[]).filter(
    (name) => statSync(join(root, name)).isFile() && readFileSync(join(root, name), 'utf8').includes(text),
  );

it("the environment is in no file of the job's and not in the supervisor's arguments", async () => {
  const job = jobPlace();
  const env = { PATH: process.env.PATH!, TOKEN: 'very-secret' };
  await job.start(`echo $TOKEN > control; echo $$ > pid; ${waitFor('go')}`, { env });
  await job.living('pid');
  await until(() => job.read('a.job/progress.json'));
  const { stdout: shown } = await execa('ps', ['eww', '-p', String(job.supervisor().pid)]);
  expect(shown).toContain('supervisor.cjs');
  expect(shown).not.toContain('very-secret');
  writeFileSync(job.path('go'), '');
  await awaitJob(job.dir);
  expect(filesWith('very-secret', job.root)).toEqual(['control']);
  expect(statSync(job.dir).mode & 0o777).toBe(0o700);
});

it.each([
  ['this platform', processTable],
  ['ps', psTable],
])('a process is found with its parent, group and environment by %s', async (_, table) => {
  const env = { PATH: process.env.PATH, MARK: `mark-${process.pid}` };
  const child = spawn('sleep', ['300'], { detached: true, stdio: 'ignore', env });
  const pid = child.pid!;
  const entry = table.one(pid);
  const [all, marked] = [table.all(), table.withEnv(`MARK=${env.MARK}`)];
  child.kill();
  expect(entry).toMatchObject({ pid, parent: process.pid, group: pid });
  expect(all).toContainEqual(entry);
  expect(marked).toEqual([pid]);
  await until(() => !table.one(pid));
});

it('a job takes the supervisor that was started early, or a new one if that has died, and leaves none unused', async () => {
  const waitingFor = async ({ dir }) =>
    (await execa('pgrep', ['-f', `supervisor.cjs ${dir}`], { reject: false })).stdout;
  const [used, died, unused] = [jobPlace(), jobPlace(), jobPlace()];
  await withEarlySupervisor(used.dir, async () => {
    const pid = await waitingFor(used);
    expect(await hasStarted(used.dir)).toBe(false);
    await used.run('echo $PPID');
    expect(used.stdout()).toBe(`${pid}\n`);
  });
  await withEarlySupervisor(died.dir, async () => {
    const pid = Number(await waitingFor(died));
    expect(pid).toBeGreaterThan(1);
    process.kill(pid, 'SIGKILL');
    await until(async () => !(await waitingFor(died)));
    expect(await died.run('exit 3')).toMatchObject({ exitCode: 3 });
  });
  await expect(withEarlySupervisor(unused.dir, () => Promise.reject(new Error('No')))).rejects.toThrow('No');
  await until(async () => !(await waitingFor(unused)));
  expect(await hasStarted(unused.dir)).toBe(false);
});
