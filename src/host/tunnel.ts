import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';

/** A tunnel to `path`, a host and port, through the person's own proxy. */
export async function through(proxy: URL, path: string, signal?: AbortSignal): Promise<Socket> {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: path, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  const { request } = proxy.protocol === 'https:' ? https : http;
  const asking = request(proxy.origin, { method: 'CONNECT', path, headers, signal }).end();
  const [{ statusCode }, socket, head] = (await once(asking, 'connect').catch((cause: Error) => {
    throw new Error(`your own proxy failed: ${cause.message}`, { cause });
  })) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) return (socket.unshift(head), socket);
  socket.destroy();
  throw new Error(`your own proxy answered ${statusCode}`);
}
