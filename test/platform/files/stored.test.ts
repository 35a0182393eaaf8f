import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readSweepRequests, readTrackerState } from '../../../src/backlog/outbox/sweep-requests.js';
import { readPendingPull } from '../../../src/forge/pending-pull.js';
import { createDraft, listDrafts } from '../../../src/planning/drafts.js';
import { readResult } from '../../../src/platform/jobs/folder.js';
import { stepJobs } from '../../../src/platform/jobs/step.js';
import { readEnv } from '../../../src/run/folder/store.js';
import { readBatch } from '../../../src/run/limits/store.js';
import { handledUntil, readPast, readSchedule } from '../../../src/schedules/store.js';
import { cleanUp, scratch } from '../../support/scratch.js';

afterEach(cleanUp);

async function folderWith(name, text) {
  const dir = await scratch();
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), text);
  return dir;
}

it.each([
  ['env.json', readEnv],
  ['orders/1.json', readSweepRequests],
  ['tracker.json', readTrackerState],
  ['pull-request-order.json', readPendingPull],
  ['batch-001.json', (dir) => readBatch(dir, 'batch-001')],
  ['schedules/shop/run/schedule.json', (dir) => readSchedule(dir, { project: 'shop', name: 'run' })],
  ['result.json', async (dir) => readResult(dir)],
  ['kept.json', (dir) => stepJobs({ dir }).once('kept', async () => 'done again')],
])('reads %s in this format, and refuses a later one', async (name, read) => {
  const inFormat = (format) => folderWith(name, JSON.stringify({ format, env: {}, value: 'kept' }));
  await expect(read(await inFormat(1))).resolves.toBeDefined();

  const later = await inFormat(2);
  await expect(read(later)).rejects.toMatchObject({
    message: `${join(later, name)} was written by a newer storyrun.`,
    next: 'Upgrade storyrun.',
  });
  expect(existsSync(join(later, name))).toBe(true);
});

it('names a damaged file without quoting it', async () => {
  const text = '{"TOKEN":hunter2}';
  expect(() => JSON.parse(text)).toThrow('hunter2');
  const dir = await folderWith('env.json', text);
  await expect(readEnv(dir)).rejects.toMatchObject({ message: `${join(dir, 'env.json')} is damaged: it is not JSON.` });
  await expect(readEnv(await folderWith('env.json', 'null'))).rejects.toThrow('is damaged: it names no format.');
});

describe.each(['', '{"format":1,"val'])('a file that holds only %j', (text) => {
  it("is a step's result that is worked out again", async () => {
    const dir = await folderWith('kept.json', text);
    expect(await stepJobs({ dir }).once('kept', async () => 'done again')).toBe('done again');
  });

  it("is a job's claim or result, and the command runs again", async () => {
    const dir = await folderWith('echo.1.job/claim.json', text);
    const spec = { argv: ['sh', '-c', 'exit 3'], cwd: dir, env: { PATH: process.env.PATH }, timeoutMs: 60_000 };
    const run = () => stepJobs({ dir }).job('echo', async () => spec);
    expect(await run()).toMatchObject({ exitCode: 3, stdoutFile: expect.stringContaining('echo.2.job') });
    writeFileSync(join(dir, 'echo.2.job/result.json'), text);
    expect(await run()).toMatchObject({ exitCode: 3, stdoutFile: expect.stringContaining('echo.3.job') });
  });

  it("is a schedule's past, and no earlier time comes again", async () => {
    const dir = await folderWith('schedules/shop/run/past.json', text);
    utimesSync(join(dir, 'schedules/shop/run/past.json'), 5000, 5000);
    const past = await readPast(dir, { project: 'shop', name: 'run' });
    expect([handledUntil({ createdAt: 1 }, past), past[0].message]).toEqual([
      5_000_000,
      expect.stringContaining('past.json is damaged'),
    ]);
  });

  it('is a draft that is named, and hides no other', async () => {
    const dir = await folderWith('draft-1/draft.json', text);
    await createDraft(dir, { request: { text: 'Accents' }, base: 'abc' });
    const problems = [];
    const drafts = await listDrafts(dir, ({ message }) => problems.push(message));
    expect([drafts.map(({ name }) => name), problems]).toEqual([
      ['draft-2'],
      [expect.stringContaining('draft-1/draft.json is damaged')],
    ]);
  });
});
