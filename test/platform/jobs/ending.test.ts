import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { claim, readProgress, writeProgress } from '../../../src/platform/jobs/folder.js';
import {
  awaitJob,
  isRunning,
  runningJobsUnder,
  startJob,
  stopJob,
  stopJobsUnder,
} from '../../../src/platform/jobs/index.js';
import { packagePath } from '../../../src/platform/package.js';
import { identify, isAlive, signalProcess } from '../../../src/platform/processes/processes.js';
import { daemon, jobPlace, until, waitFor } from './jobs.js';

/** Starts a plain child, one that is deaf to polite signals, one with no environment, and one in its own session. */
const BROOD = `sleep 300 & echo $! > plain
  (trap '' INT TERM; exec sleep 300) & echo $! > deaf
  env -i /bin/sleep 300 & echo $! > bare
  ${daemon('daemon')}`;
const NAMES = ['plain', 'deaf', 'bare', 'daemon'];
const broodOf = (job: ReturnType<typeof jobPlace>) => Promise.all(NAMES.map(job.living));

describe('limits', () => {
  it('silence ends the job and all it started, and keeps its output', async () => {
    const job = jobPlace();
    const chatter = 'until [ -e hush ]; do echo alive >&2; sleep 0.05; done';
    await job.start(`(${BROOD}) & echo work; ${chatter}; sleep 300`, { idleMs: 1500 });
    const brood = await broodOf(job);
    await until(() => readProgress(job.dir).activeMs > 1600);
    expect(brood.filter(isAlive)).toHaveLength(4);
    writeFileSync(job.path('hush'), '');
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'idle', exitCode: null });
    expect([brood.filter(isAlive), job.stdout()]).toEqual([[], 'work\n']);
  });

  it('the wall limit ends a job that keeps printing, and an exit 0 then is no success', async () => {
    const job = jobPlace();
    const script = `trap 'exit 0' INT; ${BROOD}; while :; do echo busy; sleep 0.05; done`;
    await job.start(script, { timeoutMs: 3000 });
    await job.living('plain');
    // Holds the limit back until the children are there, however slow the machine.
    signalProcess(job.supervisor(), 'SIGSTOP');
    const brood = await broodOf(job);
    signalProcess(job.supervisor(), 'SIGCONT');
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'timeout', exitCode: null });
    expect(brood.filter(isAlive)).toEqual([]);
  });

  it('count only time awake', async () => {
    const job = jobPlace();
    await job.start(`echo $$ > pid; ${waitFor('go')}`, { timeoutMs: 4000, idleMs: 4000 });
    const frozen = [job.supervisor(), await job.living('pid')];
    for (const member of frozen) signalProcess(member, 'SIGSTOP');
    await sleep(4500);
    const { activeMs } = readProgress(job.dir);
    for (const member of frozen) signalProcess(member, 'SIGCONT');
    await until(() => readProgress(job.dir).activeMs > activeMs);
    writeFileSync(job.path('go'), '');
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'exited', exitCode: 0 });
  });
});

describe('a command that is done but not gone', () => {
  it('is ended a short while after its final line', async () => {
    const job = jobPlace();
    await job.start(`${BROOD}; ${waitFor('go')}; echo done; sleep 300`, {
      finalLine: { pattern: '^done$', graceMs: 200 },
    });
    const brood = await broodOf(job);
    writeFileSync(job.path('go'), '');
    expect((await awaitJob(job.dir)).ending).toBe('lingered');
    expect(brood.filter(isAlive)).toEqual([]);
  });

  it('is left alone while no line is the final one', async () => {
    const result = await jobPlace().run('echo not done; sleep 0.6', { finalLine: { pattern: '^done$', graceMs: 1 } });
    expect(result).toMatchObject({ ending: 'exited', exitCode: 0 });
  });

  it('has its exit code accepted though children hold its stdout, and they are ended', async () => {
    const job = jobPlace();
    await job.start(`${BROOD}; ${waitFor('go')}; echo result; exit 4`);
    const brood = await broodOf(job);
    writeFileSync(job.path('go'), '');
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'exited', exitCode: 4 });
    expect([brood.filter(isAlive), job.stdout()]).toEqual([[], 'result\n']);
  });
});

describe('stopping', () => {
  it('interrupts first, so that an agent can say what it spent', async () => {
    const job = jobPlace();
    await job.start(`trap 'echo spent; exit 0' INT; ${BROOD}; while :; do sleep 0.05; done`);
    const brood = await broodOf(job);
    await stopJob(job.dir);
    expect([brood.filter(isAlive), job.stdout()]).toEqual([[], 'spent\n']);
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'stopped', exitCode: null });
  });

  it.each(['SIGSTOP', 'SIGKILL'] as const)('works after the supervisor got %s', async (signal) => {
    const job = jobPlace();
    await job.start(`trap '' INT TERM; ${BROOD}; sleep 300`);
    const brood = await broodOf(job);
    signalProcess(job.supervisor(), signal);
    await stopJob(job.dir);
    expect(brood.filter(isAlive)).toEqual([]);
    expect((await awaitJob(job.dir)).ending).toBe('stopped');
  });

  it('keeps a job that is on its way from running', async () => {
    const job = jobPlace();
    mkdirSync(job.dir);
    await stopJob(job.dir);
    expect((await job.run('touch ran')).ending).toBe('stopped');
    expect(existsSync(job.path('ran'))).toBe(false);
  });

  it('leaves the result of a job that has ended', async () => {
    const job = jobPlace();
    const result = await job.run('exit 2');
    await stopJob(job.dir);
    expect(await awaitJob(job.dir)).toEqual(result);
  });

  it('finds the jobs under one folder and no others', async () => {
    const { path, spec } = jobPlace();
    const dirs = ['run/1/a.job', 'run/2/b.job', 'other/c.job'].map(path);
    await Promise.all(dirs.map((dir) => startJob(dir, spec('sleep 300'))));
    expect(await runningJobsUnder(path('run'))).toEqual(dirs.slice(0, 2));
    await stopJobsUnder(path('run'));
    expect(await Promise.all(dirs.map(isRunning))).toEqual([false, false, true]);
  });

  it('ends a job within the job', async () => {
    const job = jobPlace();
    const inner = JSON.stringify(job.spec('echo $$ > inner; sleep 300'));
    const starter = `const { startJob } = await import(process.argv[1]);
      await startJob('inner.job', JSON.parse(process.argv[2])); setInterval(() => {}, 1000);`;
    const module = packagePath('dist/platform/jobs/index.js');
    await job.start('', { argv: [process.execPath, '--input-type=module', '-e', starter, module, inner] });
    const command = await job.living('inner');
    await stopJob(job.dir);
    expect(isAlive(command)).toBe(false);
  });
});

describe('a supervisor that dies', () => {
  it.each(['SIGKILL', 'SIGTERM'] as const)(
    'of %s leaves a lost job, and no process for a second to meet',
    async (signal) => {
      const job = jobPlace();
      await job.start(`${BROOD}; sleep 300`);
      const brood = await broodOf(job);
      signalProcess(job.supervisor(), signal);
      expect((await awaitJob(job.dir)).ending).toBe('lost');
      expect(brood.filter(isAlive)).toEqual([]);
    },
  );

  it('leaves a job that counts as running while its processes do', async () => {
    const job = jobPlace();
    await job.start('echo $$ > pid; exec sleep 300');
    const command = await job.living('pid');
    signalProcess(job.supervisor(), 'SIGKILL');
    await until(() => !isAlive(job.supervisor()));
    expect(await isRunning(job.dir)).toBe(true);
    signalProcess(command, 'SIGKILL');
    await until(async () => !(await isRunning(job.dir)));
  });

  it('after the final line does not lose the finished work', async () => {
    const job = jobPlace();
    await job.start('echo done; sleep 300', { finalLine: { pattern: '^done$', graceMs: 100_000 } });
    await until(() => readProgress(job.dir).result);
    signalProcess(job.supervisor(), 'SIGKILL');
    expect([(await awaitJob(job.dir)).ending, job.stdout()]).toEqual(['lingered', 'done\n']);
  });

  it('in a power cut may leave its progress empty', async () => {
    const job = jobPlace();
    mkdirSync(job.dir);
    claim(job.dir, { pid: process.pid, started: 'before the reboot' });
    writeFileSync(job.path('a.job/progress.json'), '');
    expect([(await awaitJob(job.dir)).ending, job.stdout()]).toEqual(['lost', '']);
  });
});

describe('a process id', () => {
  it.each([
    ['that was reused is never signalled', 'earlier', true],
    ['that is still the same process is', undefined, false],
  ])('%s', async (_, started, survives) => {
    const stranger = identify(spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }).pid!)!;
    const recorded = { ...stranger, started: started ?? stranger.started };
    const { dir } = jobPlace();
    mkdirSync(dir);
    claim(dir, { ...stranger, started: 'earlier' });
    writeProgress(dir, { activeMs: 5, command: recorded, processes: [recorded] });
    await stopJob(dir);
    expect(await awaitJob(dir)).toMatchObject({ ending: 'stopped', activeMs: 5 });
    expect(signalProcess(stranger, 'SIGKILL')).toBe(survives);
  });

  it.each([0, -1, NaN])('of %d names no process, so no group is signalled', (pid) => {
    expect(identify(pid)).toBeUndefined();
  });
});
