import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';

/** A tunnel to `path`, a host and port, through the person's own proxy. */
export async function through(proxy: URL, path: string, signal?: AbortSignal): Promise<Socket> {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: path, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  // Late, since commands and every sandbox load this file, and few have a proxy.
  const { request } = await (proxy.protocol === 'https:' ? import('node:https') : import('node:http'));
  const asking = request(proxy.origin, { method: 'CONNECT', path, headers, signal }).end();
  const [{ statusCode }, socket, head] = (await once(asking, 'connect').catch((cause: Error) => {
    throw new Error(`your own proxy failed: ${cause.message}`, { cause });
  })) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) return (socket.unshift(head), socket);
  socket.destroy();
  throw new Error(`your own proxy answered ${statusCode}`);
}
