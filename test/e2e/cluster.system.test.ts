import { randomUUID } from 'node:crypto';
import { readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { connect as connectHttp2, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { msToTs } from '@temporalio/common';
import { execa } from 'execa';
import { logPath } from '../../src/engine/logs.js';
import { enginePath, readRecord } from '../../src/engine/records.js';
import { anyPartRuns } from '../../src/engine/settings.js';
import { freePort } from '../../src/platform/network/ports.js';
import { connect } from '../../src/run/handle/connect.js';
import { clientOf, expectWorkToMove, machine, onSharedServer } from '../support/engine.js';
import { afterTest, cleanUp, until } from '../support/scratch.js';

afterEach(cleanUp);

const shared = () => process.env.STORYRUN_TEST_ADDRESS;

async function newNamespace() {
  const namespace = `test-${randomUUID()}`;
  const client = await clientOf(shared(), namespace);
  await client.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: msToTs('3 days') });
  await until(() => client.workflow.count().catch(() => false));
  return namespace;
}

async function hasSearchAttributes(namespace) {
  const query = 'StoryrunProject = "a" AND StoryrunStatus = "b" AND StoryrunStage = "c"';
  return (await clientOf(shared(), namespace)).workflow.count(query).then(
    () => true,
    () => false,
  );
}

async function certificates(dir) {
  const make = (name, ...more) =>
    execa(
      'openssl',
      [
        ...[
          'req',
          '-x509',
          '-newkey',
          'rsa:2048',
          '-nodes',
          '-days',
          '2',
          '-config',
          '/dev/null',
          '-subj',
          `/CN=${name}`,
        ],
        ...['-keyout', `${name}.key`, '-out', `${name}.pem`, ...more],
      ],
      { cwd: dir },
    );
  await make('ca', '-addext', 'basicConstraints=critical,CA:TRUE');
  await make('leaf', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=DNS:localhost');
  return { ca: join(dir, 'ca.pem'), cert: join(dir, 'leaf.pem'), key: join(dir, 'leaf.key') };
}

/** The shared server as a hosted one looks: a client certificate and a key are needed, and there is no operator service. */
async function hostedServer(files, accepted) {
  const [ca, cert, key] = await Promise.all([files.ca, files.cert, files.key].map((file) => readFile(file)));
  const upstream = connectHttp2(`http://${shared()}`);
  const server = createSecureServer({ ca, cert, key, requestCert: true });
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const refusal =
      headers.authorization !== `Bearer ${accepted.key}` ? 16 : headers[':path'].includes('OperatorService') && 7;
    if (refusal) {
      const answer = { 'content-type': 'application/grpc', 'grpc-status': refusal, 'grpc-message': 'Not allowed' };
      return stream.respond(answer, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
    let trailers = {};
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (answer) => {
      if (stream.destroyed) return;
      if ('grpc-status' in answer) return stream.respond(answer, { endStream: true });
      stream.respond(answer, { waitForTrailers: true });
      call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => call.close(8)).pipe(call);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  afterTest(async () => [server.close(), upstream.destroy()]);
  return `127.0.0.1:${server.address().port}`;
}

it('uses TEMPORAL_ADDRESS, starts no server, registers the search attributes and leaves retention alone', async () => {
  const namespace = await newNamespace();
  const { home, up, cli, engine } = await machine({
    ...onSharedServer(),
    TEMPORAL_NAMESPACE: namespace,
    STORYRUN_TEMPORAL_BIN: '/no/such/file',
  });
  const started = await up();
  expect(started).toEqual({ address: shared(), ui_url: null, server_pid: null, worker_pid: expect.any(Number) });
  expect(await readdir(enginePath(home))).not.toContain('temporal.db');
  expect(engine()).toMatchObject({ namespace });
  expect(await hasSearchAttributes(namespace)).toBe(true);
  await expectWorkToMove(home, shared(), namespace);
  const { config } = await (await clientOf(shared())).workflowService.describeNamespace({ namespace });
  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(3 * 86_400);

  // A shell that names no cluster joins the running engine; one that names another is refused.
  expect(await up({ TEMPORAL_ADDRESS: '', TEMPORAL_NAMESPACE: '' })).toEqual(started);
  const other = await cli(['up'], { TEMPORAL_NAMESPACE: 'default' });
  expect([other.exitCode, other.stderr]).toEqual([1, expect.stringMatching(/is running on .*\nRun `storyrun down`/)]);
  expect(engine().workerPid).toBe(started.worker_pid);
});

it('uses a profile with TLS and an API key, takes up a new key, and forgets it when stopped', async () => {
  const namespace = await newNamespace();
  const { dir, home, env, up, cli } = await machine();
  const files = await certificates(dir);
  const accepted = { key: 'first-key' };
  const address = await hostedServer(files, accepted);
  Object.assign(env, { TEMPORAL_CONFIG_FILE: join(dir, 'temporal.toml'), TEMPORAL_PROFILE: 'hosted' });
  await writeFile(
    env.TEMPORAL_CONFIG_FILE,
    `[profile.hosted]\naddress = "${address}"\nnamespace = "${namespace}"\napi_key = "first-key"\n` +
      `[profile.hosted.tls]\nserver_name = "localhost"\nserver_ca_cert_path = "${files.ca}"\n` +
      `client_cert_path = "${files.cert}"\nclient_key_path = "${files.key}"\n`,
  );

  const refused = await cli(['up'], { TEMPORAL_API_KEY: 'wrong-key' });
  expect([refused.exitCode, refused.stderr]).toEqual([1, expect.stringContaining('Not allowed')]);

  const { client, engine, close } = await connect(home, { env });
  expect([engine.serverPid, await hasSearchAttributes(namespace)]).toEqual([null, false]);
  expect((await client.workflow.count()).count).toBe(0);
  await close();
  await expectWorkToMove(home, shared(), namespace);

  accepted.key = 'second-key';
  expect((await up({ TEMPORAL_API_KEY: 'second-key' })).worker_pid).not.toBe(engine.workerPid);
  await expectWorkToMove(home, shared(), namespace);

  expect(readRecord(home, 'settings').temporal.cluster.apiKey).toBe('second-key');
  expect((await stat(enginePath(home, 'settings.json'))).mode & 0o777).toBe(0o600);
  expect(await readFile(logPath(home, 'worker'), 'utf8')).not.toMatch(/(wrong|first|second)-key/);
  await cli(['down']);
  expect(readRecord(home, 'settings')).toBeUndefined();
});

it('names a cluster that does not answer or lacks the namespace, and keeps nothing running', async () => {
  const { home, cli } = await machine(onSharedServer());
  const closed = `127.0.0.1:${await freePort()}`;
  expect((await cli(['up'], { TEMPORAL_ADDRESS: closed })).stderr).toContain(`Cannot reach Temporal at ${closed}`);
  expect((await cli(['up'], { TEMPORAL_NAMESPACE: 'nowhere' })).stderr).toMatch(/Namespace not found: 'nowhere'/);
  expect(anyPartRuns(home)).toBe(false);
});
