// Where a sandbox may connect to.
import { isLoopback } from '../network/proxy.js';

export interface HostRule {
  /** A name or an address, `*.example.com`, or `*`. */
  host: string;
  port: number | undefined;
  isLoopback: boolean;
}

/** `local` is this machine, by any of its addresses. */
export type Reach = 'public' | 'private' | 'local';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };

/** Reads `HOST`, `HOST:PORT` or a URL. Every spelling of one address gives the same `host`. */
export function parseHost(text: string): HostRule | undefined {
  const isUrl = /^https?:\/\//i.test(text);
  const [, name, digits] = /^(\*|(?:\*\.)?[\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(text) ?? [];
  const address = isUrl ? text : `http://${name}:${digits ?? ''}`;
  if ((!isUrl && !name) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const host = url.hostname.replace(/^\[|[\].]$/g, '');
  const port = isUrl || digits ? Number(url.port || DEFAULT_PORTS[url.protocol]) : undefined;
  return port === 0 ? undefined : { host, port, isLoopback: isLoopback(host) };
}

export const authorityOf = (host: string, port: number): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** What the rules open under this name. A pattern opens public addresses only, whatever a name resolves to. */
export function reachOf(rules: HostRule[], host: string, port: number): Reach[] {
  const onPort = rules.filter((rule) => (rule.port ?? port) === port);
  const named = onPort.filter((rule) => rule.host === host);
  if (named.some((rule) => rule.port)) return ['public', 'private', 'local'];
  if (named.length > 0) return ['public', 'private'];
  return onPort.some((rule) => rule.host.startsWith('*') && host.endsWith(rule.host.slice(1))) ? ['public'] : [];
}
