// `node inside.js COMMAND...` is the first program in a sandbox. It offers the proxy on loopback, and runs the job.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { request } from 'node:http';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { constants } from 'node:os';
import { LIFELINE_SOCKET, PROXY_SOCKET, REQUEST_VARIABLE } from './commands.js';
import { authorityOf } from './hosts.js';
import type { InsideRequest } from './job.js';
import { splice } from './splice.js';
import { pathInImage, proxyVariables, withHomeForJava } from './variables.js';

const { [REQUEST_VARIABLE]: order = '', ...given } = process.env;
const { env, sockets, forwards, shellPath } = JSON.parse(order) as InsideRequest;
const [program = '', ...args] = process.argv.slice(2);
const socketPath = `${sockets}/${PROXY_SOCKET}`;

async function listen(host: string, port: number, serve: (client: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, (client) => serve(client.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

const tunnelTo = (path: string) => (client: Socket) =>
  request({ createConnection: () => connect({ path: socketPath, allowHalfOpen: true }), method: 'CONNECT', path })
    .on('error', () => client.destroy())
    .on('connect', ({ statusCode }, socket, head) => {
      if (statusCode !== 200) return [client, socket].forEach((end) => end.destroy());
      client.write(head);
      splice(client, socket);
    })
    .end();

// A container outlives its client, but not this program, which goes when the launcher does.
const lifeline = connect(`${sockets}/${LIFELINE_SOCKET}`);
await once(lifeline, 'connect').catch(() => {
  writeSync(2, 'A Unix socket of this machine cannot be reached from inside.\n');
  process.exit(1);
});
let exitCode = 1;
lifeline.on('error', () => {}).on('close', () => process.exit(exitCode));
lifeline.resume();

// Two rules may name one port, and there may be no IPv6.
for (const { host, port } of forwards)
  for (const own of new Set(['127.0.0.1', '::1', ...(host === 'localhost' ? [] : [host])]))
    await listen(own, port, tunnelTo(authorityOf(host, port))).catch(() => {});
const port = await listen('127.0.0.1', 0, (client) =>
  splice(client, connect({ path: socketPath, allowHalfOpen: true })),
);

const inImage = shellPath !== undefined;
const PATH = inImage ? pathInImage(env.PATH, shellPath, given.PATH ?? '') : env.PATH;
const child = spawn(program, args, {
  env: withHomeForJava({ ...(inImage && given), ...env, PATH, ...proxyVariables(port, env) }),
  stdio: 'inherit',
  detached: true,
});
// The job's supervisor signals each process itself, unless a container is in the way.
const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.on(signal, () => inImage && child.pid && isRunning() && process.kill(-child.pid, signal));

function end(code: number, signal: string | null): void {
  exitCode = code;
  lifeline.end(`${signal ?? 'exited'}\n`);
}
child.on('exit', (code, signal) => end(code ?? 128 + constants.signals[signal ?? 'SIGKILL'], signal));
child.on('error', () => {
  const advice = inImage ? 'Put it in sandbox.image.' : 'Name its folder in sandbox.readable_paths.';
  writeSync(2, `Cannot start ${program}: the sandbox has no such program. ${advice}\n`);
  end(127, null);
});
