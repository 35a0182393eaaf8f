// A temporary home with a shell of its own, for tests of the engine's life cycle.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { stopEngine } from '../../src/engine/engine.js';
import { runningEngine } from '../../src/engine/running.js';
import { openHome } from '../../src/platform/home.js';
import { packagePath } from '../../src/platform/package.js';
import { afterTest, scratch } from './scratch.js';

export const onSharedServer = () => ({ TEMPORAL_ADDRESS: process.env.STORYRUN_TEST_ADDRESS });

export async function machine(variables = {}) {
  const dir = await scratch();
  const home = await openHome(join(dir, 'the home'));
  afterTest(() => stopEngine(home));
  const env = {
    PATH: process.env.PATH,
    HOME: dir,
    STORYRUN_HOME: home.dir,
    STORYRUN_TEMPORAL_BIN: process.env.STORYRUN_TEST_TEMPORAL_BIN,
    ...variables,
  };
  const cli = (args, { root = packagePath('.'), ...more } = {}) =>
    execa(process.execPath, [join(root, 'bin/storyrun.js'), ...args], {
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
    });
  async function up(more = {}) {
    const { exitCode, stderr, stdout } = await cli(['up', '--json'], more);
    if (exitCode !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }
  return { dir, home, env, cli, up, engine: () => runningEngine(home) };
}

export async function clientOf(address, namespace = 'default') {
  const connection = await Connection.connect({ address, connectTimeout: '60s' });
  afterTest(() => connection.close());
  return new Client({ connection, namespace });
}

/** Only a worker with our workflows and activities answers that a run does not exist. Gives the workflow's id. */
export async function expectWorkToMove(home, address, namespace = 'default') {
  const client = await clientOf(address, namespace);
  const workflowId = `probe-${randomUUID()}`;
  await expectNoSuchRun(await client.workflow.start('story', { workflowId, taskQueue: home.taskQueue }));
  return workflowId;
}

export async function expectNoSuchRun(handle) {
  let cause = await handle.result().catch((error) => error);
  while (cause.cause) cause = cause.cause;
  expect(cause.type).toBe('NoSuchRun');
}
