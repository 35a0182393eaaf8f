import { posix } from 'node:path';

/** Linux gives up after as many. */
const MAX_HOPS = 40;

/**
 * The path in the repository that `path` leads to, as the system would follow it. Null when the way leaves the
 * repository or enters `.git`. `targetOf` gives the text of a link, and nothing for any other path.
 */
export async function resolveInTree(
  path: string,
  targetOf: (path: string) => Promise<string | undefined>,
): Promise<string | null> {
  const reached: string[] = [];
  const ahead = path.split('/');
  for (let hops = 0; ahead.length > 0;) {
    const name = ahead.shift() as string;
    if (name === '' || name === '.') continue;
    if (name.toLowerCase() === '.git') return null;
    if (name === '..') {
      if (reached.pop() === undefined) return null;
      continue;
    }
    const target = hops < MAX_HOPS ? await targetOf([...reached, name].join('/')) : undefined;
    if (target === undefined) reached.push(name);
    else if (posix.isAbsolute(target)) return null;
    else {
      hops++;
      ahead.unshift(...target.split('/'));
    }
  }
  return reached.join('/');
}
