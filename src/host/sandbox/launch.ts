// Runs one job in its sandbox, and serves the proxy for as long as it lasts.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import which from 'which';
import { LIFELINE_SOCKET, ORDER_VARIABLE, PROXY_SOCKET } from '../../core/sandbox/commands.js';
import { bubblewrapCommand, containerCommand } from '../../core/sandbox/commands.js';
import { parseHost, type HostRule } from '../../core/sandbox/hosts.js';
import { DEFAULT_IMAGE } from '../../core/sandbox/settings.js';
import type { Env } from '../jobs/job.js';
import { packagePath } from '../package.js';
import type { InsideOrder, LaunchOrder } from './enclosure.js';
import { lendLogins } from './logins.js';
import { createProxy } from './proxy.js';
import type { Routing } from './route.js';
import { homePath, makeMountPoints, mountsFor } from './view.js';

/** The engine takes a job that dies of one of these for one that was lost. */
const TELLING_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGHUP', 'SIGINT'] as const;
const REMOVAL_MS = 20_000;

export type Ending = number | (typeof TELLING_SIGNALS)[number];

interface Start {
  argv: string[];
  env: Env;
  /** Ends a container whose client has gone. */
  remove?(): void;
}

function insideOrder({ env, agentFolder }: LaunchOrder, shell: Env, rules: HostRule[]): InsideOrder {
  return {
    env: { ...env, HOME: homePath(shell), ...(agentFolder && { [agentFolder.variable]: agentFolder.dir }) },
    forwards: rules.flatMap(({ host, port, isLoopback }) => (isLoopback && port ? { host, port } : [])),
  };
}

function startOf(order: LaunchOrder, job: string[], shell: Env, inside: InsideOrder, sockets: string): Start {
  const { kind, image = DEFAULT_IMAGE } = order.settings;
  const name = kind === 'bubblewrap' ? 'bwrap' : kind;
  const program = which.sync(name, { path: shell.PATH, nothrow: true });
  if (!program) throw new Error(`${name} is not on PATH.`);
  const mounts = mountsFor(order, shell, sockets);
  makeMountPoints(mounts);
  const argv = [process.execPath, packagePath('dist/host/sandbox/inside.js'), ...job];
  if (kind === 'bubblewrap') {
    // Whatever bubblewrap is given can be read from inside, under /proc.
    const kept = Object.entries(shell).filter(([name]) => /^(STORYRUN_JOB_.*|LD_LIBRARY_PATH)$/.test(name));
    const env = { ...Object.fromEntries(kept), [ORDER_VARIABLE]: JSON.stringify(inside) };
    return { argv: bubblewrapCommand(program, { mounts, cwd: order.cwd, argv }), env };
  }
  const container = {
    kind,
    image,
    name: `storyrun-${randomUUID()}`,
    user: `${process.getuid?.()}:${process.getgid?.()}`,
  };
  const inImage = argv.map((word) => (word === process.execPath ? 'node' : word));
  return {
    argv: containerCommand(program, container, { mounts, cwd: order.cwd, argv: inImage }),
    env: { ...shell, [ORDER_VARIABLE]: JSON.stringify({ ...inside, shellPath: shell.PATH ?? '' }) },
    remove: () =>
      spawnSync(program, ['rm', '--force', container.name], { env: shell, stdio: 'ignore', timeout: REMOVAL_MS }),
  };
}

/** The first program inside connects before it starts the job, and says in the end how that ended. */
async function holdLifeline(path: string): Promise<{ started: boolean; said: string }> {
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
  order: LaunchOrder,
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
    const lifeline = await holdLifeline(join(sockets, LIFELINE_SOCKET));
    const { argv, env, remove } = startOf(order, job, shell, insideOrder(order, shell, rules), sockets);
    if (order.agentFolder) undo.unshift(lendLogins(order.agentFolder));
    if (remove) undo.push(() => void (lifeline.said || remove()));

    // The job hears of an interruption by itself. After SIGTERM, only a moment is left.
    process.on('SIGINT', () => {});
    for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, tidy);
    const child = spawn(argv[0] ?? '', argv.slice(1), { env, stdio: 'inherit' });
    const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
    const telling = TELLING_SIGNALS.find((each) => each === (signal ?? lifeline.said));
    if (telling) return telling;
    if (!lifeline.started) throw new Error(`${order.settings.kind} ended with ${signal ?? `exit code ${code}`}.`);
    return lifeline.said ? (code ?? 1) : 'SIGKILL';
  } finally {
    tidy();
  }
}
