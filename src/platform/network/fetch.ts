import type { Socket } from 'node:net';
import { authorityOf } from '../sandbox/hosts.js';
import { namesProxy, proxyFor } from './proxy.js';
import { openTunnel } from './tunnel.js';

/** The `code` of a failure's cause when the request never got past the proxy. */
export const PROXY_FAILED = 'PROXY_FAILED';

const proxyFailure = (message: string): Error => Object.assign(new Error(message), { code: PROXY_FAILED });

/** `fetch`, with https going through the proxy that `shell` names. Node's own knows nothing of proxies. */
export async function fetchAs(
  shell: Record<string, string | undefined>,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  if (!namesProxy(shell)) return fetch(url, init);

  // undici's ProxyAgent is not used, because it reconnects forever to a proxy that hangs up, even after an abort.
  const undici = await import('undici');
  const connect = undici.buildConnector({});
  let awaitsProxy = false;
  /**
   * This is decided for each connection, since a redirect may lead to a host or protocol that is routed differently.
   */
  async function tunnelTo(protocol: string, host: string, port: string): Promise<Socket | undefined> {
    const proxy = protocol === 'https:' && proxyFor(shell, host);
    if (!proxy) return undefined;
    awaitsProxy = true;
    const socket = await openTunnel(proxy, authorityOf(host, Number(port) || 443), {
      signal: init.signal ?? undefined,
    });
    awaitsProxy = false;
    return socket;
  }
  const dispatcher = new undici.Agent({
    // With no connection kept alive, the agent holds nothing once the answer has been read.
    pipelining: 0,
    connect: (target, done) =>
      void tunnelTo(target.protocol, target.hostname, target.port).then(
        (httpSocket) => connect({ ...target, httpSocket }, done),
        ({ message }: Error) => done(proxyFailure(message), null),
      ),
  });
  return (undici.fetch(url, { ...init, dispatcher } as never) as unknown as Promise<Response>).catch((error: Error) => {
    // Callers take a timeout to mean that the request may have arrived.
    if (!awaitsProxy || error.name !== 'TimeoutError') throw error;
    throw new TypeError('fetch failed', { cause: proxyFailure('your own proxy did not answer in time') });
  });
}
