// One Temporal server for test/e2e and test/workflows. A test gives its temporary home TEMPORAL_ADDRESS=$STORYRUN_TEST_ADDRESS;
// each home has a task queue of its own. A test of the embedded server uses $STORYRUN_TEST_TEMPORAL_BIN.
import { spawn } from 'node:child_process';
import { mkdtempSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { provideServerBinary } from '../../dist/engine/binary.js';
import { progressOn } from '../../dist/engine/progress.js';
import { serverArguments } from '../../dist/engine/server.js';
import { freePort } from '../../dist/platform/network/ports.js';

// The shell ends the server when its input closes, so no server outlives a jest that was killed.
const TIED_TO_JEST = '"$@" & server=$!; (read _ <&3; kill -9 $server) & wait $server';

export default async function startServer() {
  const binary = await provideServerBinary(process.env, progressOn(process.stderr));
  const dir = mkdtempSync(join(tmpdir(), 'storyrun-server-'));
  const port = await freePort();
  const uiPort = await freePort(undefined, port);
  const args = serverArguments({ port, uiPort, database: join(dir, 'temporal.db') });
  const logFile = join(dir, 'server.log');
  const log = openSync(logFile, 'a');
  const server = spawn('/bin/sh', ['-c', TIED_TO_JEST, 'sh', binary.path, ...args], {
    env: { PATH: '/usr/bin:/bin', HOME: dir, GOGC: '400' },
    stdio: ['ignore', log, log, 'pipe'],
  });
  globalThis.storyrunTestServer = { server, dir };

  // The server prints its addresses once it answers and has the search attributes.
  for (let tries = 0; !readFileSync(logFile, 'utf8').includes(`:${uiPort}`); tries++) {
    if (server.exitCode !== null || tries > 2400) {
      throw new Error(`The Temporal server did not start:\n${readFileSync(logFile, 'utf8')}`);
    }
    await sleep(50);
  }
  process.env.STORYRUN_TEST_ADDRESS = `127.0.0.1:${port}`;
  process.env.STORYRUN_TEST_TEMPORAL_BIN = binary.path;
  process.env.STORYRUN_TEST_UI = `http://127.0.0.1:${uiPort}`;
}
