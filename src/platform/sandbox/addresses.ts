import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Reach } from './hosts.js';

const LOOPBACK = '0.0.0.0/8 127.0.0.0/8 ::/127'.split(' ');
// Also link-local and shared addresses, where clouds keep their metadata, and IPv6 forms that wrap an IPv4 address.
const PRIVATE = [
  ...'10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15'.split(' '),
  ...'224.0.0.0/3 ::/96 64:ff9b::/32 2002::/16 fc00::/7 fe80::/9 ff00::/8'.split(' '),
];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** An IPv4 range also holds its addresses in IPv6's notation. */
export function isAmong(address: string, ranges: string[]): boolean {
  const list = new BlockList();
  for (const [start = '', bits] of ranges.map((range) => range.split('/'))) {
    if (bits) list.addSubnet(start, Number(bits), familyOf(start));
    else list.addAddress(start, familyOf(start));
  }
  return list.check(address, familyOf(address));
}

export function reachOfAddress(address: string): Reach {
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((each) => each.address));
  if (isAmong(address, [...LOOPBACK, ...own])) return 'local';
  return isAmong(address, PRIVATE) ? 'private' : 'public';
}
