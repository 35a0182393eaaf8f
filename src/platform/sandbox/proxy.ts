// The only way out of a sandbox: an HTTP proxy, which the launcher serves on a Unix socket.
import { createServer, request, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { messageOf } from '../errors.js';
import { authorityOf, parseHost } from './hosts.js';
import { Refusal, connectTo, type Routing } from './route.js';
import { splice } from './splice.js';

const MOST_TOLD = 10;
const statusOf = (error: unknown): string => (error instanceof Refusal ? '403 Forbidden' : '502 Bad Gateway');

/** `tell` is called with the reason for a refusal, since most clients show only the status code. */
export function createProxy(routing: Routing, tell: (line: string) => void): Server {
  const told = new Set<string>();

  async function open(target = ''): Promise<Socket> {
    const { host, port } = parseHost(target) ?? {};
    if (!host || !port) throw new Refusal("storyrun's sandbox was asked for no host and port.");
    return connectTo(routing, host, port).catch((error: unknown) => {
      const line = `storyrun's sandbox made no connection to ${authorityOf(host, port)}: ${messageOf(error)}.`;
      if (!(error instanceof Refusal)) throw new Error(line);
      if (told.size < MOST_TOLD && !told.has(line)) tell(line);
      if (told.size < MOST_TOLD) told.add(line);
      throw new Refusal(line);
    });
  }

  async function forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const socket = await open(asked.url);
    const { host, pathname, search } = new URL(asked.url ?? '');
    const kept = Object.entries(asked.headers).filter(([name]) => !name.startsWith('proxy-'));
    const headers = { ...Object.fromEntries(kept), host, connection: 'close' };
    answer.on('close', () => socket.destroy());
    const onward = request({ createConnection: () => socket, method: asked.method, path: pathname + search, headers });
    asked.pipe(onward);
    const reply = await new Promise<IncomingMessage>((done, fail) => onward.on('response', done).on('error', fail));
    pipeline(reply, answer.writeHead(reply.statusCode ?? 502, reply.rawHeaders), () => {});
  }

  function tunnel(asked: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on('error', () => {});
    open(asked.url).then(
      (socket) => {
        if (client.destroyed) return void socket.destroy();
        client.write('HTTP/1.1 200 Connection established\r\n\r\n');
        socket.write(head);
        splice(client, socket);
      },
      (error: unknown) => client.end(`HTTP/1.1 ${statusOf(error)}\r\nConnection: close\r\n\r\n${messageOf(error)}\n`),
    );
  }

  return createServer({ requestTimeout: 0 }, (asked, answer) => {
    forward(asked, answer).catch((error: unknown) => {
      if (answer.headersSent) answer.destroy();
      else answer.writeHead(parseInt(statusOf(error), 10)).end(`${messageOf(error)}\n`);
    });
  }).on('connect', tunnel);
}
