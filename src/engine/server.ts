import type { ChildProcess } from 'node:child_process';
import type { Home } from '../platform/home.js';
import { LOOPBACK, freePort } from '../platform/network/ports.js';
import { identify } from '../platform/processes/processes.js';
import { SEARCH_ATTRIBUTES } from '../platform/temporal/names.js';
import { startPart } from './background.js';
import { serverVersion } from './binary.js';
import { claim } from './claims.js';
import { databasePath, prepareDatabase } from './database.js';
import { readRecord, writeRecord, type ServerBinary } from './records.js';

// Without the history.* values, each activity costs 100 ms and no timer is shorter than a second.
const TUNING = [
  'frontend.enableServerVersionCheck=false',
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxTimeShift="10ms"',
];

export function serverArguments(options: { port: number; uiPort: number; database: string }): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', String(options.port), '--ui-port', String(options.uiPort)],
    ...['--db-filename', options.database, '--sqlite-pragma', 'journal_mode=WAL'],
    ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...TUNING.flatMap((value) => ['--dynamic-config-value', value]),
  ];
}

export async function startServer(home: Home, binary: ServerBinary): Promise<ChildProcess> {
  // The version is read at each start, since a package manager may have replaced the file.
  const version = await serverVersion(binary.path);
  const last = readRecord(home, 'server');
  const database = await prepareDatabase(home, version, last);
  const port = await freePort(last?.port, last?.uiPort);
  const uiPort = await freePort(last?.uiPort, port);
  await writeRecord(home, 'server', { port, uiPort, version, database });

  // Nothing in the server stops a second one on the same database. So the process is claimed first and only then
  // becomes the server: if we die in between, it reads the end of its input and leaves.
  const args = serverArguments({ port, uiPort, database: databasePath(home) });
  const child = await startPart(home, 'server', ['/bin/sh', '-c', 'read go && exec "$@"', 'sh', binary.path, ...args], {
    env: { PATH: '/usr/bin:/bin', HOME: home.dir },
    stdin: 'pipe',
  });
  const input = child.stdin!.on('error', () => {});
  try {
    const identity = identify(child.pid!);
    if (identity && claim(home, 'server', identity)) input.write('go\n');
  } finally {
    input.end();
  }
  return child;
}
