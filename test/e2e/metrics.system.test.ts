import { metricsAddress } from '../../src/engine/metrics.js';
import { freePort, isListening } from '../../src/platform/network/ports.js';
import { serve } from '../platform/sandbox/scene.js';
import { expectWorkToMove, machine, onSharedServer } from '../support/engine.js';
import { cleanUp, until } from '../support/scratch.js';

afterEach(cleanUp);

const scrape = async (port: number) => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();

it('serves metrics on request, keeps them for other shells, and keeps its worker when an address is bad', async () => {
  const { home, up, cli, engine } = await machine(onSharedServer());
  const port = await freePort();

  const { address, worker_pid } = await up({ STORYRUN_METRICS: String(port) });
  await expectWorkToMove(home, address);

  await until(async () => (await scrape(port)).includes('temporal_workflow_failed_total{'));
  expect(await scrape(port)).toContain(`task_queue="${home.taskQueue}"`);
  expect(await scrape(port)).toMatch(/^temporal_local_activity_execution_latency_seconds_count\{.*\} [1-9]/m);
  expect(await scrape(port)).toContain('temporal_worker_task_slots_used{');
  expect((await cli(['up'])).stdout).toContain(`http://127.0.0.1:${port}/metrics`);

  const taken = await cli(['up', '--metrics', String((await serve('')).port)]);
  expect([taken.exitCode, taken.stderr]).toEqual([1, expect.stringContaining('EADDRINUSE')]);
  expect(engine().workerPid).toBe(worker_pid);

  const other = await freePort(undefined, port);
  const foreground = cli(['worker', '--metrics', String(other)], { STORYRUN_METRICS: String(port) });
  await until(() => engine()?.workerPid === foreground.pid);
  expect(await scrape(other)).toContain('temporal_');
  expect(await isListening(port)).toBe(false);
  await cli(['down']);
  await foreground;
});

it.each([
  ['', undefined],
  ['9464', '127.0.0.1:9464'],
  ['localhost:9464', '127.0.0.1:9464'],
  ['0.0.0.0:9464', '0.0.0.0:9464'],
  ['[::1]:9464', '[::1]:9464'],
])('reads the address "%s"', (STORYRUN_METRICS, address) => {
  expect(metricsAddress({ STORYRUN_METRICS })).toBe(address);
});

it.each(['0', '70000', 'yes', '127.0.0.1', 'example.com:9464'])('refuses the address "%s"', (STORYRUN_METRICS) => {
  expect(() => metricsAddress({ STORYRUN_METRICS })).toThrow('cannot be served');
});
