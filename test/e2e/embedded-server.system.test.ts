import { appendFile, readFile, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { databasePath } from '../../src/engine/database.js';
import { logPath, logSize } from '../../src/engine/logs.js';
import { enginePath, readRecord, writeRecord } from '../../src/engine/records.js';
import { isListening } from '../../src/platform/network/ports.js';
import { packagePath } from '../../src/platform/package.js';
import { processTable } from '../../src/platform/processes/processes.js';
import { clientOf, expectWorkToMove, machine } from '../support/engine.js';
import { afterTest, cleanUp, kill, lives, until } from '../support/scratch.js';

afterEach(cleanUp);

const A_YEAR = 365 * 86_400;
const pidsOf = ({ keeperPid, serverPid, workerPid }) => [keeperPid, serverPid, workerPid];
const backups = (home) => readdir(enginePath(home, 'backups')).catch(() => []);

async function retentionAt(address) {
  const { config } = await (await clientOf(address)).workflowService.describeNamespace({ namespace: 'default' });
  return Number(config.workflowExecutionRetentionTtl.seconds);
}

const knows = async (address, workflowId) =>
  (await clientOf(address)).workflow
    .getHandle(workflowId)
    .describe()
    .then(Boolean, (error) => {
      if (error.name === 'WorkflowNotFoundError') return false;
      throw error;
    });

it('gives commands that start at once one engine, another home its own, and stops each apart', async () => {
  const [one, other] = [await machine({ API_TOKEN: 'hush-hush', TZ: 'Asia/Tokyo' }), await machine()];
  expect(one.engine()).toBeNull();
  const [first, second, third, apart] = await Promise.all([one.up(), one.up(), one.up(), other.up()]);
  expect(first).toEqual({
    address: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
    ui_url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    server_pid: expect.any(Number),
    worker_pid: expect.any(Number),
  });
  expect([second, third]).toEqual([first, first]);
  expect(apart.address).not.toBe(first.address);
  const { keeperPid, serverPid, workerPid } = one.engine();
  expect(await (await clientOf(first.address)).workflow.count("StoryrunStatus = 'paused'")).toMatchObject({ count: 0 });
  expect(await retentionAt(first.address)).toBe(A_YEAR);
  expect((await fetch(first.ui_url)).status).toBe(200);
  expect(await knows(apart.address, await expectWorkToMove(one.home, first.address))).toBe(false);

  // Of the shell's variables, the engine keeps a few harmless ones.
  expect(processTable.withEnv('TZ=Asia/Tokyo')).toEqual(expect.arrayContaining([keeperPid, workerPid]));
  expect(processTable.withEnv('API_TOKEN=hush-hush')).toEqual([]);
  expect(await readFile(enginePath(one.home, 'settings.json'), 'utf8')).not.toContain('hush-hush');

  // A shell may name the embedded server, as for the temporal CLI, and its proxy is not for this machine.
  const connect = `
    const [{ connect }, { openHome }] = await Promise.all(process.argv.slice(1).map((file) => import(file)));
    const { client, close } = await connect(await openHome());
    console.log((await client.workflow.count()).count);
    await close();`;
  const modules = ['dist/run/handle/connect.js', 'dist/platform/home.js'].map(
    (file) => pathToFileURL(packagePath(file)).href,
  );
  const env = { ...one.env, TEMPORAL_ADDRESS: first.address, https_proxy: apart.ui_url };
  const counted = await execa(process.execPath, ['--input-type=module', '-e', connect, ...modules], {
    env,
    extendEnv: false,
  });
  expect(counted.stdout).toBe('1');

  await appendFile(logPath(one.home, 'worker'), Buffer.alloc(6e6));
  await until(() => logSize(logPath(one.home, 'worker')) < 1e6);

  expect((await one.cli(['down'])).stdout).toBe('The engine has stopped.');
  expect([keeperPid, serverPid, workerPid].filter(lives)).toEqual([]);
  expect((await one.cli(['down'])).stdout).toBe('The engine is not running.');
  await expectWorkToMove(other.home, apart.address);

  const orphans = pidsOf(other.engine());
  await rm(other.home.dir, { recursive: true, maxRetries: 3 });
  await until(() => !orphans.some(lives));
});

it('restarts whichever part is killed, and comes back from a reboot on a port that is taken', async () => {
  const { home, up, engine } = await machine();
  const first = await up();
  const workflowId = await expectWorkToMove(home, first.address);

  await kill(first.worker_pid);
  await expectWorkToMove(home, first.address);
  expect(await until(engine)).toMatchObject({ serverPid: first.server_pid });

  await kill(first.server_pid);
  await expectWorkToMove(home, first.address);
  const { keeperPid, ...kept } = await until(engine);
  expect(kept.uiUrl).toBe(first.ui_url);

  await kill(keeperPid);
  expect(engine().keeperPid).toBeNull();
  await up();
  expect(engine()).toEqual({ ...kept, keeperPid: expect.any(Number) });

  await kill(...pidsOf(engine()));
  const { port } = readRecord(home, 'server');
  await until(async () => !(await isListening(port)));
  const squatter = createServer((socket) => socket.destroy());
  await new Promise((listening) => squatter.listen(port, '127.0.0.1', listening));
  afterTest(async () => squatter.close());
  const after = await up();
  expect(after.address).not.toBe(first.address);
  await expectWorkToMove(home, after.address);
  expect(await knows(after.address, workflowId)).toBe(true);
  expect(await backups(home)).toEqual([]);
});

it('backs the database up before another server version opens it', async () => {
  const { home, up, cli } = await machine();
  const workflowId = await expectWorkToMove(home, (await up()).address);
  await cli(['down']);
  await writeRecord(home, 'server', { ...readRecord(home, 'server'), version: '1.30.0' });
  const before = await readFile(databasePath(home));

  expect(await knows((await up()).address, workflowId)).toBe(true);
  const [backup, ...others] = await backups(home);
  expect([backup, others]).toEqual([expect.stringMatching(/-server-1\.30\.0$/), []]);
  expect(before.equals(await readFile(enginePath(home, 'backups', backup, 'temporal.db')))).toBe(true);
});

it('starts anew when the database is deleted, and sets a damaged one aside', async () => {
  const { home, up, cli, engine } = await machine();
  const first = await up();
  const workflowId = await expectWorkToMove(home, first.address);
  await rm(databasePath(home));
  await until((now = engine()) => now && now.workerPid !== first.worker_pid && now.serverPid !== first.server_pid);
  expect(await knows(first.address, workflowId)).toBe(false);
  expect(await retentionAt(first.address)).toBe(A_YEAR);

  await cli(['down']);
  await rm(`${databasePath(home)}-wal`, { force: true });
  await writeFile(databasePath(home), 'not a database'.repeat(1000));
  await expectWorkToMove(home, (await up()).address);
  const [aside] = await backups(home);
  expect(aside).toMatch(/-damaged$/);
  expect((await stat(enginePath(home, 'backups', aside, 'temporal.db'))).size).toBe(14_000);
});

it('says why the server does not start, and leaves nothing running', async () => {
  const { dir, home, cli } = await machine();
  const broken = join(dir, 'temporal');
  await writeFile(
    broken,
    '#!/bin/sh\n[ "$1" = --version ] && echo "Server 1.31.0" && exit\necho "out of luck"; exit 1\n',
    { mode: 0o755 },
  );
  const { exitCode, stderr } = await cli(['up'], { STORYRUN_TEMPORAL_BIN: broken });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/server does not start\. out of luck\n.*server\.log/)]);
  expect(processTable.withEnv(`STORYRUN_HOME=${home.dir}`)).toEqual([]);
});
