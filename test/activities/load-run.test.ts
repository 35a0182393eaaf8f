import { loadRun } from '../../src/activities/load-run.js';
import { newState } from '../story/simulator.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

it.each([
  [false, 1],
  [true, 0],
])('with inPlace %s, a reset rewinds a build %i times', async (inPlace, times) => {
  const state = { ...newState(), revision: 9, build: { inPlace }, where: { dir: await scratch() } };
  let rewinds = 0;
  const run = { state, plan: async () => ({}), eventLog: { note: async () => {} }, replace: async () => rewinds++ };
  const loaded = await loadRun({}, run, { state: { ...state, revision: 3 }, execution: 'first', runId: 'second' });
  expect([rewinds, loaded.execution]).toEqual([times, 'second']);
});
