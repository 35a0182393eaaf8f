// Decides on each connection that a sandbox asks for, and makes it.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type LookupFunction, type Socket } from 'node:net';
import { proxyFor } from '../network/proxy.js';
import { openTunnel } from '../network/tunnel.js';
import type { Env } from '../processes/variables.js';
import { isAmong, reachOfAddress } from './addresses.js';
import { authorityOf, reachOf, type HostRule } from './hosts.js';

export class Refusal extends Error {}

export interface Endpoint {
  host: string;
  ports: number[];
}

export interface Routing {
  rules: HostRule[];
  /** Where Temporal listens at the moment. No rule opens these. */
  closed(): Promise<Endpoint[]>;
  /** For the person's own proxy. */
  shell: Env;
}

const addressesOf = (host: string): Promise<LookupAddress[]> => lookup(host, { all: true }).catch(() => []);

async function isClosed({ closed }: Routing, host: string, port: number, addresses: string[]): Promise<boolean> {
  const isLocal = (list: string[]): boolean => list.some((address) => reachOfAddress(address) === 'local');
  for (const endpoint of (await closed()).filter(({ ports }) => ports.includes(port))) {
    const theirs = (await addressesOf(endpoint.host)).map(({ address }) => address);
    if (endpoint.host === host || addresses.some((address) => isAmong(address, theirs))) return true;
    if (isLocal(theirs) && isLocal(addresses)) return true;
  }
  return false;
}

export async function connectTo(routing: Routing, host: string, port: number): Promise<Socket> {
  const open = reachOf(routing.rules, host, port);
  // This is checked before the DNS lookup, since a lookup alone can carry data out.
  if (open.length === 0) throw new Refusal('it is not in sandbox.allowed_hosts');
  const found = await addressesOf(host);
  const addresses = found.map(({ address }) => address);
  if (await isClosed(routing, host, port, addresses)) throw new Refusal('Temporal is never reachable');
  const reaches = addresses.map(reachOfAddress);
  if (!reaches.every((reach) => open.includes(reach)))
    throw new Refusal('a private address has to be named, with its port, in sandbox.allowed_hosts');

  const proxy = reaches.includes('local') ? undefined : proxyFor(routing.shell, host);
  if (proxy) return openTunnel(proxy, authorityOf(host, port));
  if (found.length === 0) throw new Error('the name was not found');
  // Connect to the addresses that were checked, since a second lookup might give others.
  const judged: LookupFunction = (_name, _options, done) => done(null, found);
  const socket = connect({ host, port, lookup: judged, autoSelectFamily: true, allowHalfOpen: true });
  await once(socket, 'connect');
  return socket;
}
