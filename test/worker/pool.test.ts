import { jest } from '@jest/globals';
import { Worker } from '@temporalio/worker';
import { servePool } from '../../src/worker/pool.js';

it('shuts the first worker of a repository down when the second cannot be created', async () => {
  const stop = new AbortController();
  const runUntil = jest.fn(async () => {});
  const create = jest
    .spyOn(Worker, 'create')
    .mockResolvedValueOnce({ runUntil })
    .mockImplementationOnce(async () => {
      stop.abort();
      throw new Error('no second worker');
    });
  const pool = { load: async () => [{ repository: 'example.com/shop' }] };
  const engine = { client: { workflow: { list: () => [] } } };

  await servePool(pool, {}, engine, stop.signal);

  create.mockRestore();
  expect(runUntil).toHaveBeenCalledTimes(1);
});
