import { ChildProcess } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { execa } from 'execa';
import {
  awaitJob,
  hasStarted,
  isRunning,
  resultOf,
  startJob,
  withEarlySupervisor,
} from '../../../src/platform/jobs/index.js';
import { packagePath } from '../../../src/platform/package.js';
import { isAlive } from '../../../src/platform/processes/processes.js';
import { jobPlace, until, waitFor } from './jobs.js';

describe('a job', () => {
  it('gives its exit code and both outputs', async () => {
    const job = jobPlace();
    expect(await job.run('echo out; echo err >/dev/stderr; exit 7')).toMatchObject({ ending: 'exited', exitCode: 7 });
    expect([job.stdout(), job.stderr()]).toEqual(['out\n', 'err\n']);
  });

  it('signals no early supervisor that failed to start', async () => {
    const { execPath } = process;
    const kill = jest.spyOn(ChildProcess.prototype, 'kill').mockReturnValue(true);
    const killsWith = async (program: string) => {
      kill.mockClear();
      process.execPath = program;
      await withEarlySupervisor(jobPlace().dir, async () => {});
      return kill.mock.calls.length;
    };
    try {
      expect([await killsWith('true'), await killsWith('/no/such/node')]).toEqual([1, 0]);
    } finally {
      process.execPath = execPath;
      kill.mockRestore();
    }
  });

  it('can merge its outputs in order', async () => {
    const job = jobPlace();
    await job.run('echo 1; echo 2 >&2; echo 3; echo 4 >/dev/stderr', { mergeOutput: true });
    expect([job.stdout(), job.stderr()]).toEqual(['1\n2\n3\n4\n', '']);
  });

  it('names the signal that killed it', async () => {
    expect(await jobPlace().run('kill -USR1 $$')).toMatchObject({
      ending: 'exited',
      exitCode: null,
      signal: 'SIGUSR1',
    });
  });

  it('takes a prompt of any size on stdin, and meets the end of input without one', async () => {
    const [job, without] = [jobPlace(), jobPlace()];
    writeFileSync(job.path('prompt'), 'x'.repeat(3_000_000));
    await Promise.all([job.run('wc -c', { stdinFile: job.path('prompt') }), without.run('wc -c')]);
    expect([job.stdout(), without.stdout()].map(Number)).toEqual([3_000_000, 0]);
  });

  it.each([
    ['program', { argv: ['no-such-program'] }, 'Install it, or put it on the PATH'],
    ['folder', { cwd: '/no/such/folder' }, 'the folder /no/such/folder does not exist'],
    ['input', { stdinFile: '/no/such/input' }, 'its input /no/such/input does not exist'],
    ['arguments', { argv: ['true', 'x'.repeat(3_000_000)] }, 'too long'],
    ['variable', { env: { KEY: 'secret\0' } }, 'holds a NUL'],
  ])('that cannot start for its %s says so', async (_, changes, cause) => {
    const job = jobPlace();
    expect((await job.run('true', changes)).ending).toBe('unstartable');
    expect(job.stderr()).toContain(cause);
    expect(job.stderr()).not.toContain('secret');
  });

  it('may have no limits', async () => {
    const result = await jobPlace().run('sleep 0.3', { timeoutMs: Infinity, idleMs: Infinity });
    expect(result).toMatchObject({ ending: 'exited', exitCode: 0 });
  });
});

describe('never twice', () => {
  it('runs once however many start it, and all get its result', async () => {
    const job = jobPlace();
    const results = await Promise.all(Array.from({ length: 6 }, () => job.run('echo ran >> count; exit 3')));
    results.push(await job.run('echo again >> count'));
    expect(job.read('count')).toBe('ran\n');
    expect(results).toEqual(Array(7).fill({ ...results[0], exitCode: 3 }));
  });

  it('outlives a starter that is killed, and is found again with all of its output', async () => {
    const job = jobPlace();
    const script = `echo ran >> count; echo before; ${waitFor('go')}; printf after`;
    const starter = `const { startJob } = await import(process.argv[1]);
      await startJob(process.argv[2], JSON.parse(process.argv[3])); process.kill(0, 'SIGKILL');`;
    const args = [packagePath('dist/platform/jobs/index.js'), job.dir, JSON.stringify(job.spec(script))];
    const options = { detached: true, reject: false };
    expect((await execa('node', ['--input-type=module', '-e', starter, ...args], options)).signal).toBe('SIGKILL');

    await job.start(script);
    expect([await isRunning(job.dir), await resultOf(job.dir)]).toEqual([true, undefined]);
    const lines: string[] = [];
    const onLine = (line: string) => (lines.push(line), writeFileSync(job.path('go'), ''));
    expect(await awaitJob(job.dir, { onLine })).toMatchObject({ exitCode: 0 });
    expect([lines, job.read('count'), await isRunning(job.dir)]).toEqual([['before', 'after'], 'ran\n', false]);
  });
});

describe('waiting', () => {
  it('ends on a signal and leaves the job running', async () => {
    const job = jobPlace();
    await job.start(waitFor('go'));
    const controller = new AbortController();
    const onTick = () => controller.abort(new Error('enough'));
    await expect(awaitJob(job.dir, { signal: controller.signal, onTick })).rejects.toThrow('enough');
    writeFileSync(job.path('go'), '');
    expect(await awaitJob(job.dir)).toMatchObject({ ending: 'exited', exitCode: 0 });
  });

  it('ticks while a healthy job is silent', async () => {
    const job = jobPlace();
    await job.start(waitFor('go'), { idleMs: 100_000 });
    let ticks = 0;
    const onTick = () => ++ticks === 3 && writeFileSync(job.path('go'), '');
    expect(await awaitJob(job.dir, { onTick })).toMatchObject({ ending: 'exited', exitCode: 0 });
    expect(job.stdout()).toBe('');
  });

  it('fails for a job that was never started', async () => {
    const { dir } = jobPlace();
    expect(await hasStarted(dir)).toBe(false);
    await expect(awaitJob(dir)).rejects.toThrow('No job was started');
  });

  it('fails once the folder is removed, which also ends the job', async () => {
    const job = jobPlace();
    await job.start('echo $$ > pid; sleep 300');
    const [command, supervisor] = [await job.living('pid'), job.supervisor()];
    rmSync(job.dir, { recursive: true, maxRetries: 5 });
    await expect(awaitJob(job.dir)).rejects.toThrow('its folder was removed');
    await until(() => !isAlive(command) && !isAlive(supervisor));
  });
});

describe('the environment', () => {
  it("is the spec's alone, and its NODE_OPTIONS do not reach the supervisor", async () => {
    const job = jobPlace();
    await job.run('', { argv: ['/usr/bin/env'], env: { NODE_OPTIONS: '--no-such-option' } });
    expect(job.stdout().replace(/^STORYRUN_JOB_.*\n/gm, '')).toBe('NODE_OPTIONS=--no-such-option\n');
  });
});

describe('output', () => {
  it('past the cap keeps its head and its last whole lines, and says what is missing', async () => {
    const job = jobPlace();
    await job.run('seq 200000', { outputCap: { headBytes: 18, tailBytes: 24 } });
    const [, head, missing, tail] = /^(.*)\n\[storyrun left out (\d+) bytes of output\]\n(.*)$/s.exec(job.stdout())!;
    expect([head, tail]).toEqual(['1\n2\n3\n4\n5\n6\n7\n8\n9\n', '199998\n199999\n200000\n']);
    expect(head.length + Number(missing) + tail.length).toBe(1_288_895);
  });

  it('that fits in head and tail together is whole', async () => {
    const job = jobPlace();
    await job.run('seq 9', { outputCap: { headBytes: 9, tailBytes: 9 } });
    expect(job.stdout()).toBe('1\n2\n3\n4\n5\n6\n7\n8\n9\n');
  });

  it('past the cap still has its final line seen and kept', async () => {
    const job = jobPlace();
    const more = { outputCap: { headBytes: 10, tailBytes: 100 }, finalLine: { pattern: '^done$', graceMs: 100 } };
    expect((await job.run('seq 50000; echo done; sleep 300', more)).ending).toBe('lingered');
    expect(job.stdout()).toMatch(/\n50000\ndone\n$/);
  });

  it('is followed line by line, with characters whole and an endless line cut', async () => {
    const job = jobPlace();
    const print = `process.stdout.write("é".repeat(300001) + "\\n" + "x".repeat(5e6) + "\\nlast")`;
    await job.start('', { argv: [process.execPath, '-e', print] });
    const lines: string[] = [];
    await awaitJob(job.dir, { onLine: (line) => lines.push(line) });
    expect(lines.map((line) => line.length)).toEqual([300_001, 4 * 1024 * 1024, 4]);
    expect(lines[0]).toMatch(/^é+$/);
  });

  it('that cannot be written makes the job unstartable, not endless', async () => {
    const job = jobPlace();
    mkdirSync(join(job.dir, 'stdout'), { recursive: true });
    await startJob(job.dir, job.spec('touch ran'));
    expect((await awaitJob(job.dir)).ending).toBe('unstartable');
  });
});
