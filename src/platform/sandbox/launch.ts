// Runs one job in its sandbox, and serves the proxy for as long as it lasts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import type { Env } from '../processes/variables.js';
import { LIFELINE_SOCKET, PROXY_SOCKET } from './commands.js';
import { parseHost } from './hosts.js';
import type { LaunchRequest } from './job.js';
import { shareLogins } from './logins.js';
import { createProxy } from './proxy.js';
import type { Routing } from './route.js';
import { startOf } from './start.js';

/** These signals are passed on, since the engine treats a job that dies of one as lost and not as failed. */
const PASSED_ON_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGHUP', 'SIGINT'] as const;

export type Ending = number | (typeof PASSED_ON_SIGNALS)[number];

/** The first program inside connects before it starts the job, and says in the end how that ended. */
async function listenForLifeline(path: string): Promise<{ started: boolean; said: string }> {
  const heard = { started: false, said: '' };
  const server = createServer((socket) => {
    server.close();
    heard.started = true;
    socket.on('error', () => {}).once('data', (chunk) => (heard.said = chunk.toString().trim()));
  });
  await once(server.listen(path), 'listening');
  return heard;
}

/** Throws when the sandbox did not start, and the job has then not run. */
export async function launch(
  order: LaunchRequest,
  job: string[],
  shell: Env,
  closed: Routing['closed'],
): Promise<Ending> {
  // A socket's path has to be short.
  const sockets = realpathSync(mkdtempSync('/tmp/storyrun-sandbox-'));
  const undo = [(): void => rmSync(sockets, { recursive: true, force: true })];
  const tidy = (): void => undo.splice(0).forEach((step) => step());
  try {
    const rules = [...order.settings.allowed_hosts, ...order.hosts].flatMap((text) => parseHost(text) ?? []);
    const proxy = createProxy({ rules, closed, shell }, (line) => writeSync(2, `${line}\n`));
    await once(proxy.listen(join(sockets, PROXY_SOCKET)), 'listening');
    const lifeline = await listenForLifeline(join(sockets, LIFELINE_SOCKET));
    const opened = rules.flatMap(({ host, port, isLoopback }) => (isLoopback && port ? { host, port } : []));
    const { argv, env, remove } = await startOf({ order, job, shell, folder: sockets, opened, closed });
    if (order.agentFolder) undo.unshift(shareLogins(order.agentFolder, shell));
    if (remove) undo.push(() => void (lifeline.said || remove()));

    // The supervisor sends SIGINT to the job itself. SIGKILL soon follows SIGTERM, so the cleanup has to happen at
    // once.
    process.on('SIGINT', () => {});
    for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, tidy);
    const child = spawn(argv[0] ?? '', argv.slice(1), { env, stdio: 'inherit' });
    const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
    const telling = PASSED_ON_SIGNALS.find((each) => each === (signal ?? lifeline.said));
    if (telling) return telling;
    if (!lifeline.started) throw new Error(`${order.settings.kind} ended with ${signal ?? `exit code ${code}`}.`);
    return lifeline.said ? (code ?? 1) : 'SIGKILL';
  } finally {
    tidy();
  }
}
