import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { upgradePlan } from '../../src/project/plan/plan.js';
import { takeOldInbox } from '../../src/run/folder/old-inbox.js';
import { readCheckedState } from '../../src/run/folder/store.js';
import { invalidFieldIn } from '../../src/run/state/state.js';
import { upgradeState } from '../../src/run/state/upgrade.js';
import { newState } from '../story/simulator.js';
import { cleanUp, scratch } from '../support/scratch.js';
import { recordingFile } from './recording.js';

afterEach(cleanUp);

const { files } = JSON.parse(String(brotliDecompressSync(readFileSync(recordingFile('0.1.0-runs')))));
const stored = Object.keys(files)
  .filter((path) => /^home\/runs\/[^/]+\/[^/]+\/state\.json$/.test(path))
  .map((path) => JSON.parse(files[path].text));

it('migrates each state of format 1 to one that fits the schema, and loses nothing', () => {
  expect(stored).toHaveLength(9);
  for (const old of stored) {
    const { format, lastRequest, hearing, line, kind, ...kept } = old;
    expect(invalidFieldIn(old)).toBe('format');
    expect(upgradeState(old)).toEqual({
      ...kept,
      build: old.build && { ...old.build, isLenient: true },
      format: 3,
      kind: kind === 'errand' ? 'task' : kind,
      dispute: hearing,
      queueing: line,
      requests: lastRequest ? [lastRequest] : [],
    });
    expect(invalidFieldIn(upgradeState(old))).toBeUndefined();
  }
});

it('migrates the names that format 2 had for a task run, a dispute and a place in the queue', () => {
  const { dispute, ...now } = newState();
  const [hearing, line] = [{ about: 'verdict' }, { hasSlot: true, slots: 2 }];
  const old = { ...now, format: 2, kind: 'errand', hearing, line };
  expect(upgradeState(old)).toEqual({ ...now, kind: 'task', dispute: hearing, queueing: line });
  expect(upgradePlan({ config: {}, errand: { tasks: [] } })).toMatchObject({ taskRun: { tasks: [] } });
});

it.each([
  [
    { used: { ...newState().used, costUsd: 'hunter2' } },
    /is damaged: its field used\.costUsd is missing or not valid\.$/,
  ],
  [{ queue: [[{ id: 1, kind: 'dance' }]] }, /its field queue\.0\.0\.kind/],
  [{ format: 4 }, /was written by a newer storyrun/],
])('starts no workflow from a state with %j', async (change, message) => {
  const dir = await scratch();
  writeFileSync(join(dir, 'state.json'), JSON.stringify({ ...newState(), ...change }));
  await expect(readCheckedState(dir)).rejects.toThrow(message);
});

it('takes up the requests that format 1 left waiting, once each, and names a damaged one', async () => {
  const dir = await scratch();
  const request = { type: 'steer', text: 'Mind the dashes.' };
  mkdirSync(join(dir, 'inbox'));
  for (const name of ['0.json', '1.json', '2.json'])
    writeFileSync(join(dir, 'inbox', name), JSON.stringify({ format: 1, request }));
  writeFileSync(join(dir, 'inbox/3.json'), '');
  const problems = [];
  const state = { where: { dir }, requests: ['0.json refused', '1.json'], revision: 4 };
  expect(await takeOldInbox(state, ({ message }) => problems.push(message))).toEqual([{ id: '2.json', request }]);
  expect(problems).toEqual([expect.stringContaining('3.json is damaged')]);
});
