// No container is started: the real client reads the file, and the namespace job runs against the tests' server.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { copyFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../src/platform/package.js';
import { composeClient } from '../support/compose-client.js';
import { clientOf } from '../support/engine.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

async function config(file: string, ...flags: string[]) {
  const [program, ...args] = composeClient();
  const options = { env: { PATH: process.env.PATH, HOME: process.env.HOME }, extendEnv: false };
  const { stdout, stderr } = await execa(program, [...args, '-f', file, ...flags, 'config', '--format=json'], options);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

it('is a valid file, with pinned images, health checks, ports on loopback and the worker only on request', async () => {
  const file = packagePath('docker-compose.yml');
  expect(Object.keys((await config(file)).services)).toEqual(['namespace', 'postgres', 'schema', 'temporal', 'ui']);

  const { services } = await config(file, '--profile', 'worker');
  const all = Object.entries(services).map(([name, service]) => ({ name, ...(service as object) }));
  expect(all.flatMap(({ ports = [] }) => ports.map((port) => `${port.host_ip}:${port.published}`))).toEqual([
    '127.0.0.1:7233',
    '127.0.0.1:8233',
    '127.0.0.1:9464',
  ]);
  expect(all.filter(({ healthcheck }) => !healthcheck).map(({ name }) => name)).toEqual(['namespace', 'schema']);
  expect(services.postgres.volumes).toMatchObject([{ type: 'volume', source: 'database' }]);
  expect(services.temporal.depends_on.schema.condition).toBe('service_completed_successfully');
  expect(services.worker.depends_on.namespace.condition).toBe('service_completed_successfully');

  const dockerfile = readFileSync(join(services.worker.build.context, services.worker.build.dockerfile), 'utf8');
  const images = [...all.flatMap(({ image }) => image ?? []), ...dockerfile.match(/(?<=^FROM )\S+/gm)!];
  expect(images.filter((image) => !/:\d+\.\d+/.test(image))).toEqual([]);
  const bound = all.flatMap(({ volumes = [] }) => volumes.filter(({ type }) => type === 'bind'));
  expect(bound.map(({ source }) => existsSync(source))).toEqual([true, true, true]);
  const { devDependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  expect(dockerfile).toContain(`CLAUDE_CODE_VERSION=${devDependencies['@anthropic-ai/claude-code']}\n`);
});

it('would be refused by the client with one misspelt key', async () => {
  const file = join(await scratch(), 'docker-compose.yml');
  await copyFile(packagePath('docker-compose.yml'), file);
  await execa('sed', ['-i.bak', 's/healthcheck:/helthcheck:/', file]);
  await expect(config(file)).rejects.toThrow('helthcheck');
});

it('has a job that makes the namespace, and may be run again', async () => {
  const dir = await scratch();
  await symlink(process.env.STORYRUN_TEST_TEMPORAL_BIN!, join(dir, 'temporal'));
  const [address, namespace] = [process.env.STORYRUN_TEST_ADDRESS, `compose-${randomUUID()}`];
  const env = { PATH: `${dir}:/usr/bin:/bin`, HOME: dir, TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };
  const job = () => execa('sh', [packagePath('docker/jobs/namespace.sh')], { env, extendEnv: false });

  await job();
  await job();

  const { config } = await (await clientOf(address)).workflowService.describeNamespace({ namespace });
  expect(Number(config!.workflowExecutionRetentionTtl!.seconds)).toBe(365 * 86_400);
});
