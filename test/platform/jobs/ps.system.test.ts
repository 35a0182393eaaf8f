import { spawn } from 'node:child_process';
import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { awaitJob } from '../../../src/platform/jobs/index.js';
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
