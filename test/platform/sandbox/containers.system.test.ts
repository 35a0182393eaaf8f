// No container engine runs here: see client.js.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stopJob } from '../../../src/platform/jobs/index.js';
import { packagePath } from '../../../src/platform/package.js';
import { checkSandbox } from '../../../src/platform/sandbox/check.js';
import { containerCommand } from '../../../src/platform/sandbox/commands.js';
import { configSchema } from '../../../src/project/config/schema.js';
import { until, waitFor } from '../jobs/jobs.js';
import { answersIn, probes, put, scene, serve } from './scene.js';

function withClient(kind: string, settings: object = {}) {
  const made = scene({ kind, ...settings });
  const { path, shell } = made;
  put(path(`bin/${kind}`), `#!/bin/sh\nexec node ${packagePath('test/platform/sandbox/client.js')} "$@"`, 0o755);
  Object.assign(shell, { PATH: `${path('bin')}:${shell.PATH}`, CLIENT_LOG: path('calls') });
  const lines = () => readFileSync(path('calls'), 'utf8').trim().split('\n');
  return { ...made, calls: () => lines().map((line) => JSON.parse(line) as string[]) };
}

it('builds a command with no network, no privileges and no secret, whose container does the job', async () => {
  const model = await serve('model');
  const { tree, home, shell, sandbox, run, calls } = withClient('docker', {
    variables: ['TOKEN'],
    allowed_hosts: [`localhost:${model.port}`],
  });
  shell.TOKEN = 'hunter2';
  const script = probes({
    token: 'printenv TOKEN',
    unnamed: 'printenv CLIENT_LOG',
    image: 'printenv FROM_IMAGE',
    path: 'printenv PATH',
    model: `curl -sf http://localhost:${model.port}`,
  });

  const { stdout } = await run(script, { env: { ...shell, PATH: `/kit/bin:${shell.PATH}` } });

  const path = '/kit/bin:/image/bin:/usr/bin:/bin';
  expect(answersIn(stdout)).toEqual({ token: 'hunter2', unnamed: 'no', image: 'image', path, model: 'model' });
  const [args] = calls();
  expect(args).toEqual(
    expect.arrayContaining(['--rm', '--network=none', '--read-only', '--cap-drop=ALL', '--pull=never']),
  );
  expect(args.join(' ')).toContain(`--user ${process.getuid!()}:${process.getgid!()} `);
  expect(args.join(' ')).toContain('--entrypoint node docker.io/library/node:22-bookworm ');
  expect(args.join(' ')).not.toContain('hunter2');
  expect(args.filter((arg) => arg.startsWith('type=bind') && !arg.endsWith(',readonly'))).toEqual([
    `type=bind,source=${sandbox.home},target=${home}`,
    `type=bind,source=${tree},target=${tree}`,
  ]);
});

it('removes the container of a job that is stopped and does not go', async () => {
  const { tree, start, calls } = withClient('podman', { image: 'ours:1' });
  const job = await start(`trap '' INT TERM; touch up; ${waitFor('never')}`);
  await until(() => existsSync(join(tree, 'up')));

  await stopJob(job.dir);

  const [args, removal] = calls();
  expect(args).toEqual(expect.arrayContaining(['--userns=keep-id', 'ours:1']));
  expect(removal).toEqual(['rm', '--force', args[args.indexOf('--name') + 1]]);
});

it('is tried on macOS, but only with an image that brings its own agent', async () => {
  const { shell, checkout } = withClient('docker');
  const onMac = (sandbox) =>
    checkSandbox(configSchema.parse({ test_command: 'true', sandbox }), shell, checkout, { platform: 'darwin' });

  await expect(onMac('bubblewrap')).rejects.toThrow('needs Linux');
  await expect(onMac('docker')).rejects.toMatchObject({ next: expect.stringContaining('image: NAME') });
  await expect(onMac({ kind: 'docker', image: 'ours' })).resolves.toMatchObject({ image: 'ours' });
});

it('keeps a path with a comma or a quote in one field', () => {
  const mounts = [{ source: '/a,readonly=false', target: '/"b"' }];
  const container = { kind: 'docker', name: 'name', image: 'image', user: '1:1' } as const;
  expect(containerCommand('docker', container, { mounts, cwd: '/', argv: ['node'] })).toContain(
    'type=bind,"source=/a,readonly=false","target=/""b""",readonly',
  );
});
