import { proxyFor } from '../core/proxy.js';

/** `fetch`, through the proxy that `shell` names. Node's own knows nothing of proxies. */
export async function fetchAs(
  shell: Record<string, string | undefined>,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  const proxy = proxyFor(shell, new URL(url).hostname);
  if (!proxy) return fetch(url, init);
  const undici = await import('undici');
  // With no connection kept alive, the agent holds nothing once the answer has been read.
  const dispatcher = new undici.ProxyAgent({ uri: proxy.href, pipelining: 0 });
  const reply = await undici.fetch(url, { ...init, dispatcher } as never).catch((error: Error) => {
    // A proxy's refusal comes as "Request was cancelled", with the reason one cause further down.
    const refusal = (error.cause as Error | undefined)?.cause;
    throw refusal instanceof Error ? Object.assign(error, { cause: new Error(refusal.message) }) : error;
  });
  return reply as unknown as Response;
}
