import { proxyFor } from '../core/proxy.js';
import { through } from './tunnel.js';

/** The `code` of a failure's cause when the request never got past the proxy. */
export const PROXY_FAILED = 'PROXY_FAILED';

const proxyFailure = ({ message }: Error): Error => Object.assign(new Error(message), { code: PROXY_FAILED });

/** `fetch`, with https going through the proxy that `shell` names. Node's own knows nothing of proxies. */
export async function fetchAs(
  shell: Record<string, string | undefined>,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  const { protocol, hostname } = new URL(url);
  let proxy: URL | undefined;
  try {
    proxy = protocol === 'https:' ? proxyFor(shell, hostname) : undefined;
  } catch (error) {
    throw new TypeError('fetch failed', { cause: proxyFailure(error as Error) });
  }
  if (!proxy) return fetch(url, init);

  // Not undici's ProxyAgent, which reconnects without end to a proxy that hangs up, even after an abort.
  const undici = await import('undici');
  const secure = undici.buildConnector({});
  const dispatcher = new undici.Agent({
    // With no connection kept alive, the agent holds nothing once the answer has been read.
    pipelining: 0,
    connect: (target, done) =>
      void through(proxy, `${target.hostname}:${target.port || 443}`, init.signal ?? undefined).then(
        (httpSocket) => secure({ ...target, httpSocket }, done),
        (error: Error) => done(proxyFailure(error), null),
      ),
  });
  return undici.fetch(url, { ...init, dispatcher } as never) as unknown as Promise<Response>;
}
