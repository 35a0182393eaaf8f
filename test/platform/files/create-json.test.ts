import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createJson, readJsonIfExists } from '../../../src/platform/files/files.js';
import { batchIds, createBatch } from '../../../src/run/limits/store.js';
import { cleanUp, scratch } from '../../support/scratch.js';

afterEach(cleanUp);

it('lets one of several writers create a file, and leaves no draft', async () => {
  const dir = await scratch();
  const file = join(dir, 'new/state.json');
  const won = await Promise.all([0, 1, 2].map((writer) => createJson(file, writer, { mode: 0o600 })));
  expect(won.filter(Boolean)).toHaveLength(1);
  expect(await readJsonIfExists(file)).toBe(won.indexOf(true));
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await readdir(join(dir, 'new'))).toEqual(['state.json']);
});

it('numbers batches that begin at once', async () => {
  const dir = await scratch();
  const values = {} as Parameters<typeof createBatch>[1];
  await Promise.all([createBatch(dir, values), createBatch(dir, values)]);
  expect(await batchIds(dir)).toEqual(['batch-001', 'batch-002']);
});
