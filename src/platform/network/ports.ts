import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

/** Listens for a moment, and gives the port that it got: any, for 0. Throws when it cannot. */
export async function probePort(port: number = 0, host: string = LOOPBACK): Promise<number> {
  const server = createServer().listen(port, host);
  await once(server, 'listening');
  const taken = (server.address() as AddressInfo).port;
  await once(server.close(), 'close');
  return taken;
}

const tryPort = (port: number): Promise<number | undefined> => probePort(port).catch(() => undefined);

/**
 * `preferred` if it is free. Others come from below the range that the system gives to outgoing connections, one of
 * which could otherwise take the port while the server is down.
 */
export async function freePort(preferred?: number, not?: number): Promise<number> {
  // A killed server counts as dead a moment before its last thread lets go of its ports.
  for (let tries = 0; preferred && tries < 20 && !(await tryPort(preferred)); tries++) await sleep(50);
  const random = (): number => 20_000 + Math.floor(Math.random() * 12_000);
  for (const port of [preferred ?? random(), ...Array.from({ length: 20 }, random), 0]) {
    const free = port === not ? undefined : await tryPort(port);
    if (free) return free;
  }
  throw new Error(`No port is free on ${LOOPBACK}.`);
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((done) => {
    const socket = connect({ port, host: LOOPBACK, timeout: 2000 });
    const answer = (listening: boolean) => (): void => {
      socket.destroy();
      done(listening);
    };
    socket.on('connect', answer(true)).on('error', answer(false)).on('timeout', answer(false));
  });
}
