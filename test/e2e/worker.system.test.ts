import { cp, mkdir, readFile, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { execa } from 'execa';
import { entryPoint } from '../../src/engine/background.js';
import { readRecord } from '../../src/engine/records.js';
import { packagePath, thisBuild } from '../../src/platform/package.js';
import { clientOf, expectNoSuchRun, expectWorkToMove, machine, onSharedServer } from '../support/engine.js';
import { cleanUp, kill, lives, scratch, until } from '../support/scratch.js';

afterEach(cleanUp);

async function installation(version) {
  const root = await scratch();
  for (const name of ['bin', 'dist', 'package.json'])
    await cp(packagePath(name), join(root, name), { recursive: true });
  await symlink(packagePath('node_modules'), join(root, 'node_modules'));
  await writeFile(join(root, 'dist/build.json'), JSON.stringify({ ...thisBuild(), version, id: version }));
  return root;
}

it('is replaced by a newer CLI, never by an older one, and by any once its files are gone', async () => {
  const { home, up, engine } = await machine(onSharedServer());
  const root = await installation('99.0.0');
  const old = await up();
  const oldKeeper = engine().keeperPid;

  const upgraded = await up({ root });
  expect(engine().version).toBe('99.0.0');
  expect([old.worker_pid, oldKeeper].filter(lives)).toEqual([]);
  expect(await up()).toEqual(upgraded);

  await kill(upgraded.worker_pid, engine().keeperPid);
  await rm(root, { recursive: true });
  await up();
  expect(engine().version).toBe(thisBuild().version);
  await expectWorkToMove(home, old.address);
});

it('is one per home: the foreground takes over, refuses a second, and hands back', async () => {
  const { home, env, up, cli, engine } = await machine(onSharedServer());
  const background = await up();
  const second = await execa(process.execPath, [entryPoint(packagePath('.'), 'worker'), home.dir], {
    env,
    reject: false,
  });
  expect([second.exitCode, second.stderr]).toEqual([1, 'This home has a worker already.']);

  const foreground = cli(['worker']);
  await until(() => engine()?.workerPid === foreground.pid);
  expect(lives(background.worker_pid)).toBe(false);
  await expectWorkToMove(home, background.address);
  expect((await cli(['worker'])).stderr).toContain(`in the foreground already (pid ${foreground.pid})`);

  const newer = await cli(['up', '--json'], { root: await installation('99.0.0') });
  expect(JSON.parse(newer.stdout).worker_pid).toBe(foreground.pid);
  expect(newer.stderr).toContain('is out of date');

  foreground.kill('SIGINT');
  expect((await foreground).exitCode).toBe(0);
  expect(await until(engine)).toMatchObject({ version: '99.0.0' });
});

it('in the foreground starts a server if there is none, and takes it along when it stops', async () => {
  const { home, cli, engine } = await machine();
  const foreground = cli(['worker']);
  const { address, workerPid, serverPid, keeperPid } = await until(engine);
  expect(workerPid).toBe(foreground.pid);
  await expectWorkToMove(home, address);
  foreground.kill('SIGINT');
  expect((await foreground).exitCode).toBe(0);
  expect([serverPid, keeperPid].filter(lives)).toEqual([]);
});

it('is not jammed by a malformed signal or input', async () => {
  const { home, up } = await machine(onSharedServer());
  const client = await clientOf((await up()).address);
  const malformed = { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{nope') };
  expect(() => defaultPayloadConverter.fromPayload(malformed)).toThrow();
  const workflowId = `malformed-${home.taskQueue}`;
  await client.workflowService.signalWithStartWorkflowExecution({
    namespace: 'default',
    workflowId,
    requestId: workflowId,
    workflowType: { name: 'story' },
    taskQueue: { name: home.taskQueue },
    input: { payloads: [malformed] },
    signalName: 'resume',
    signalInput: { payloads: [malformed, { metadata: { encoding: Buffer.from('unheard/of') } }] },
  });
  await expectNoSuchRun(client.workflow.getHandle(workflowId));
});

describe('as a service', () => {
  /** The service manager is a script that notes its calls. */
  async function withManager(script) {
    const set = await machine(onSharedServer());
    const bin = join(set.dir, 'bin');
    await mkdir(bin);
    for (const name of ['systemctl', 'launchctl'])
      await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const units = async () =>
      (await readdir(set.dir, { recursive: true })).filter((file) => /\.(service|plist)$/.test(file));
    return { ...set, units, service: (action) => set.cli(['service', action], { PATH: bin }) };
  }

  it('comes up from its unit alone, and is left running by a restart and by uninstall', async () => {
    const { dir, home, cli, engine, units, service } = await withManager('echo "$@" >> "$HOME/calls"');
    expect((await service('install')).exitCode).toBe(0);
    expect(await readFile(join(dir, 'calls'), 'utf8')).toMatch(/--user enable storyrun-\w+\.service|bootstrap gui/);
    const [unit] = await units();
    const args = [entryPoint(packagePath('.'), 'keeper'), home.dir];
    for (const word of [process.execPath, ...args]) expect(await readFile(join(dir, unit), 'utf8')).toContain(word);

    await cli(['down']);
    const start = () => execa(process.execPath, args, { extendEnv: false, reject: false });
    const atBoot = start();
    const { address, workerPid } = await until(engine);
    await expectWorkToMove(home, address);
    const restarted = start();
    expect((await atBoot).exitCode).toBe(0);
    await until(() => engine().keeperPid === restarted.pid);

    await kill(restarted.pid);
    expect((await service('uninstall')).stdout).toContain('Removed');
    expect(await units()).toEqual([]);
    expect(engine()).toMatchObject({ workerPid, keeperPid: expect.any(Number) });
  });

  it('leaves no unit behind when the manager refuses', async () => {
    const { home, units, service } = await withManager('echo "Failed to connect to bus" >&2; exit 1');
    const { exitCode, stderr } = await service('install');
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Failed to connect to bus\nNo service is installed/)]);
    expect([await units(), readRecord(home, 'service')]).toEqual([[], undefined]);
  });
});
