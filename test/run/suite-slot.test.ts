import { writeFileSync } from 'node:fs';
import { hangTimeoutFor, withTimes } from '../../src/gates/trials/suite-times.js';
import { stepJobs } from '../../src/platform/jobs/step.js';
import { SuiteSlots } from '../../src/run/steps/suite-slots.js';
import { jobPlace, waitFor } from '../platform/jobs/jobs.js';
import { until } from '../support/scratch.js';

const WAITING = expect.stringContaining('Waiting for the suite slot');

function repository(patience?) {
  const place = jobPlace();
  const newWorker = () => new SuiteSlots({ dir: place.path('home') }, patience);
  const first = newWorker();
  const started: string[] = [];

  /** Its suite is a real job that runs until `finish`. */
  function contender(name, { worker = first, ...more } = {}) {
    const notes: string[] = [];
    const request = { top: place.root, slots: 1, stepDir: place.path(name), note: (text) => notes.push(text), ...more };
    const done = worker.for(request)(() => {
      started.push(name);
      const step = stepJobs({ dir: request.stepDir, signal: request.signal });
      return step.job('suite', async () => place.spec(`echo >> ${name}.ran; ${waitFor(`${name}.go`)}`));
    });
    done.catch(() => {});
    const self = {
      notes,
      done,
      runs: () => until(() => place.read(`${name}.ran`)).then(() => self),
      waits: () => until(() => notes.length).then(() => self),
      finish: () => (writeFileSync(place.path(`${name}.go`), ''), done),
    };
    return self;
  }
  return { ...place, started, contender, newWorker };
}

it('lets suites take turns in order, says who waits, and holds up no other repository', async () => {
  const { contender, started } = repository();
  const [a, b, c] = [await contender('a').runs(), await contender('b').waits(), await contender('c').waits()];
  await contender('elsewhere', { top: '/another' }).finish();
  expect(started).toEqual(['a', 'elsewhere']);
  await a.finish();
  await b.runs();
  expect(started).toEqual(['a', 'elsewhere', 'b']);
  await Promise.all([b.finish(), c.finish()]);
  expect([a.notes, b.notes, c.notes]).toEqual([[], [WAITING], [WAITING]]);
});

it('runs as many at once as there are slots', async () => {
  const { contender, started } = repository();
  const holders = await Promise.all(['a', 'b'].map((name) => contender(name, { slots: 2 }).runs()));
  const c = await contender('c', { slots: 2 }).waits();
  expect([started.toSorted(), holders.flatMap(({ notes }) => notes)]).toEqual([['a', 'b'], []]);
  await Promise.all([...holders, c].map((one) => one.finish()));
});

it('lets only the first waiter go ahead beside a hung suite, by the times of the green ones', async () => {
  let [patience, seen] = [Infinity, []];
  const { contender, started } = repository((times) => ((seen = times), started.includes('b') ? Infinity : patience));
  const { activeMs } = await contender('green').finish();
  const [a, b, c] = [await contender('a').runs(), await contender('b').waits(), await contender('c').waits()];
  expect(seen).toEqual([activeMs]);
  patience = 1;
  await b.runs();
  expect([started, b.notes]).toEqual([
    ['green', 'a', 'b'],
    [WAITING, expect.stringContaining('goes ahead')],
  ]);
  await Promise.all([a, b, c].map((one) => one.finish()));
});

it('ends the wait of a run that is stopped, and gives its place to the next', async () => {
  const { contender, started } = repository();
  const stop = new AbortController();
  const a = await contender('a').runs();
  const [b, c] = [await contender('b', { signal: stop.signal }).waits(), await contender('c').waits()];
  stop.abort(new Error('paused'));
  await expect(b.done).rejects.toThrow('paused');
  await Promise.all([a.finish(), c.finish()]);
  expect(started).toEqual(['a', 'c']);
});

it('frees the slot of work that throws', async () => {
  const { contender, newWorker, root, path } = repository();
  const worker = newWorker();
  const withSlot = worker.for({ top: root, slots: 1, stepDir: path('a'), note: () => {} });
  await expect(withSlot(() => Promise.reject(new Error('broke')))).rejects.toThrow('broke');
  const b = contender('b', { worker });
  await b.finish();
  expect(b.notes).toEqual([]);
});

describe('a suite that outlives its worker', () => {
  async function afterRestart() {
    const repo = repository();
    const death = new AbortController();
    const a = await repo.contender('a', { signal: death.signal }).runs();
    death.abort();
    await a.done.catch(() => {});
    const worker = repo.newWorker();
    return { ...repo, worker, b: await repo.contender('b', { worker }).waits() };
  }

  it('keeps its slot, and is taken up again without waiting', async () => {
    const { contender, worker, b, started, read } = await afterRestart();
    const again = contender('a', { worker });
    await until(() => started.length === 2);
    await Promise.all([again.finish(), b.finish()]);
    expect([started, again.notes, b.notes, read('a.ran')]).toEqual([['a', 'a', 'b'], [], [WAITING], '\n']);
  });

  it('frees its slot when it ends, though nothing takes it up', async () => {
    const { b, path } = await afterRestart();
    writeFileSync(path('a.go'), '');
    await b.finish();
    expect(b.notes).toEqual([WAITING]);
  });
});

it.each([
  [[], 900_000],
  [[100], 60_000],
  [[100_000, 5, 9_000_000], 300_000],
  [withTimes([1, 1, 1, 1, 1], [50_000, 50_000, 50_000]), 150_000],
])('after suites of %j ms, one counts as hung at %d ms', (times, patience) =>
  expect(hangTimeoutFor(times)).toBe(patience),
);
