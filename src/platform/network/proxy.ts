// The person's own proxy, as their shell names it.

/** Whether NO_PROXY exempts a host. */
export function bypassesProxy(noProxy: string, host: string): boolean {
  const names = noProxy.split(/[\s,]+/).map((name) => name.toLowerCase().replace(/^\*?\.|:\d+$/g, ''));
  return names.some((name) => name === '*' || (name !== '' && `.${host}`.endsWith(`.${name}`)));
}

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

const NAMES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

export const namesProxy = (shell: Record<string, string | undefined>): boolean => NAMES.some((name) => shell[name]);

/** All that `proxyFor` reads of a shell. */
export const proxyVariables = (shell: Record<string, string | undefined>): Record<string, string | undefined> =>
  Object.fromEntries([...NAMES, 'no_proxy', 'NO_PROXY'].map((name) => [name, shell[name]]));

export function proxyFor(shell: Record<string, string | undefined>, host: string): URL | undefined {
  const name = NAMES.find((one) => shell[one]);
  if (!name || isLoopback(host) || bypassesProxy(shell.no_proxy || shell.NO_PROXY || '', host)) return undefined;
  const written = shell[name] as string;
  const address = written.includes('://') ? written : `http://${written}`;
  // The message does not quote the value, which can hold a password.
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    throw new Error(`${name} is not an http(s) URL; add ${host} to NO_PROXY to go without it`);
  return new URL(address);
}
