// The person's own proxy, as their shell names it.

/** Whether NO_PROXY exempts a host. */
export function bypassesProxy(noProxy: string, host: string): boolean {
  const names = noProxy.split(/[\s,]+/).map((name) => name.toLowerCase().replace(/^\*?\.|:\d+$/g, ''));
  return names.some((name) => name === '*' || (name !== '' && `.${host}`.endsWith(`.${name}`)));
}

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

export function proxyFor(shell: Record<string, string | undefined>, host: string): URL | undefined {
  const name = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'].find((one) => shell[one]);
  if (!name || isLoopback(host) || bypassesProxy(shell.no_proxy || shell.NO_PROXY || '', host)) return undefined;
  const written = shell[name] as string;
  const address = written.includes('://') ? written : `http://${written}`;
  // Its value can hold a password.
  if (!/^https?:/i.test(address) || !URL.canParse(address)) throw new Error(`${name} is not an http(s) URL`);
  return new URL(address);
}
