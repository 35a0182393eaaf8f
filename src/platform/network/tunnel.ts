import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';

/** A tunnel to `path`, a host and port, through the person's own proxy. */
export async function openTunnel(
  proxy: URL,
  path: string,
  { signal, waitMs = 30_000 }: { signal?: AbortSignal; waitMs?: number } = {},
): Promise<Socket> {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: path, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  // These are imported late, since commands and every sandbox load this file and few users have a proxy.
  const { request } = await (proxy.protocol === 'https:' ? import('node:https') : import('node:http'));
  // Node would hold the proxy's certificate to the name in the host header.
  const servername = isIP(proxy.hostname.replace(/^\[|\]$/g, '')) ? '' : proxy.hostname;
  const asking = request(proxy.origin, { method: 'CONNECT', path, headers, signal, servername, timeout: waitMs }).end();
  asking.once('timeout', () => asking.destroy(new Error(`no answer came in ${waitMs / 1000} s`)));
  const [{ statusCode }, socket, head] = (await once(asking, 'connect').catch((cause: Error) => {
    throw new Error(`your own proxy failed: ${cause.message}`, { cause });
  })) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) return (socket.setTimeout(0).unshift(head), socket);
  socket.destroy();
  throw new Error(`your own proxy answered ${statusCode}`);
}
