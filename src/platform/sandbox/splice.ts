import type { Duplex } from 'node:stream';

/** Joins two connections, either of which may finish sending before the other. */
export function splice(one: Duplex, other: Duplex): void {
  one.on('error', () => other.destroy()).pipe(other);
  other.on('error', () => one.destroy()).pipe(one);
}
