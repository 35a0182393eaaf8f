import { readFileSync, writeFileSync } from 'node:fs';
import { stopJobsUnder } from '../../../src/platform/jobs/index.js';
import { Interrupted, stepJobs } from '../../../src/platform/jobs/step.js';
import { jobPlace, until, waitFor } from './jobs.js';

const unexpected = () => Promise.reject(new Error('done twice'));

describe('once', () => {
  it.each([[{ a: 1 }], [null], [undefined], [false]])('keeps %j for the next entry', async (value) => {
    const dir = jobPlace().path('step');
    expect(await stepJobs({ dir }).once('a', async () => value)).toEqual(value);
    expect(await stepJobs({ dir }).once('a', unexpected)).toEqual(value);
    await expect(stepJobs({ dir }).once('b', unexpected)).rejects.toThrow('done twice');
  });

  it('does not keep a failure', async () => {
    const step = stepJobs({ dir: jobPlace().path('step') });
    await expect(step.once('a', unexpected)).rejects.toThrow();
    expect(await step.once('a', async () => 2)).toBe(2);
  });
});

describe('job', () => {
  it('re-attaches when the step is entered again', async () => {
    const place = jobPlace();
    const dir = place.path('step');
    const controller = new AbortController();
    const spec = place.spec(`echo ran >> count; ${waitFor('go')}; echo out`);
    const first = stepJobs({ dir, signal: controller.signal }).job('suite', async () => spec);
    await until(() => place.read('count'));
    controller.abort(new Error('worker stops'));
    await expect(first).rejects.toThrow('worker stops');

    const second = stepJobs({ dir }).job('suite', unexpected);
    writeFileSync(place.path('go'), '');
    const job = await second;
    expect([job.exitCode, readFileSync(job.stdoutFile, 'utf8'), place.read('count')]).toEqual([0, 'out\n', 'ran\n']);
    expect(await stepJobs({ dir }).job('suite', unexpected)).toEqual(job);
  });

  it('that was stopped starts again, but only when starting is allowed', async () => {
    const place = jobPlace();
    const dir = place.path('step');
    const prepare = async () => place.spec(`echo ran >> count; ${waitFor('go')}`);
    const controller = new AbortController();
    const first = stepJobs({ dir, signal: controller.signal }).job('suite', prepare);
    await until(() => place.read('count'));
    controller.abort();
    await expect(first).rejects.toThrow();
    await stopJobsUnder(dir);

    const paused = stepJobs({ dir, start: () => Promise.reject(new Interrupted()) });
    await expect(paused.job('suite', prepare)).rejects.toThrow(Interrupted);
    writeFileSync(place.path('go'), '');
    expect(await stepJobs({ dir }).job('suite', prepare)).toMatchObject({ exitCode: 0 });
    expect(place.read('count')).toBe('ran\nran\n');
  });

  it.each([
    ['a kill from outside is tried again, a bounded number of times', 'kill -KILL $$', 4],
    ['a failure of its own is not', 'exit 1', 1],
    ['nor is a crash', 'ulimit -c 0; kill -SEGV $$', 1],
  ])('%s', async (_, ending, runs) => {
    const place = jobPlace();
    const enter = () =>
      stepJobs({ dir: place.path('step') }).job('suite', async () => place.spec(`echo >> count; ${ending}`));
    expect(await enter()).toEqual(await enter());
    expect(place.read('count')).toHaveLength(runs);
  });
});

it('an aborted entry gives what is on file and begins nothing', async () => {
  const place = jobPlace();
  const dir = place.path('step');
  await stepJobs({ dir }).once('a', async () => 1);
  const step = stepJobs({ dir, signal: AbortSignal.abort(new Error('superseded')) });
  expect(await step.once('a', unexpected)).toBe(1);
  await expect(step.once('b', unexpected)).rejects.toThrow('superseded');
  await expect(step.job('c', unexpected)).rejects.toThrow('superseded');
});

it('an entry that is aborted while it prepares starts no job', async () => {
  const place = jobPlace();
  const controller = new AbortController();
  const step = stepJobs({ dir: place.path('step'), signal: controller.signal, start: unexpected });
  const prepare = async () => (controller.abort(new Error('superseded')), place.spec('true'));
  await expect(step.job('a', prepare)).rejects.toThrow('superseded');
});
