// A story runs the same few git reads hundreds of times, and each costs a process, so their output is cached.
import { LRUCache } from 'lru-cache';

const READS = /^(rev-parse|ls-tree|cat-file blob|diff-tree --raw) /;
const BY_ID = /^[0-9a-f]{40,64}(\^\{(tree|commit)\}|:.*)?$/s;

const answers = new LRUCache<string, Buffer>({
  maxSize: 16_000_000,
  maxEntrySize: 4_000_000,
  sizeCalculation: (answer, key) => answer.length + key.length,
});

/**
 * Returns a cache key only if the output cannot change: the command reads objects by id, in a store that is never
 * garbage-collected.
 */
export function cacheKeyOf(storeDir: string | undefined, args: string[]): string | undefined {
  const revisions = args.slice(args[0] === 'cat-file' ? 2 : 1).filter((arg) => !arg.startsWith('-'));
  const isFact = READS.test(args.join(' ')) && revisions.length > 0 && revisions.every((arg) => BY_ID.test(arg));
  return storeDir && isFact ? [storeDir, ...args].join('\0') : undefined;
}

export const cachedRead = (key: string): Buffer | undefined => answers.get(key);
export const cacheRead = (key: string, answer: Buffer): void => void answers.set(key, answer);

/** Call this when a store is created again at the same path. */
export function clearCachedReads(storeDir: string): void {
  for (const key of [...answers.keys()]) if (key.startsWith(`${storeDir}\0`)) answers.delete(key);
}
