import type { Mask } from '../../secrets/mask.js';
import type { Git } from '../command.js';

export interface Leak {
  path: string;
  names: string[];
}

const PATHS_AT_ONCE = 200;

/** The values go on stdin, since any user can read a command line. */
async function filesWith(git: Git, lines: Buffer, tree: string, paths: string[] = []): Promise<string[]> {
  const args = ['grep', '--no-color', '--full-name', '-F', '-a', '-l', '-z', '-f', '-', tree, '--', ...paths];
  const { ok, stdout, stderr } = await git.attempt(args, {
    input: lines,
    env: { GIT_LITERAL_PATHSPECS: '1', LC_ALL: 'C' },
  });
  // Exit code 1, with no complaint, says that nothing was found.
  if (!ok && stderr !== 'it ended with exit code 1')
    throw new Error(`The change could not be searched for secrets: ${stderr.trim()}`);
  return stdout
    .toString()
    .split('\0')
    .filter(Boolean)
    .map((found) => found.slice(tree.length + 1));
}

/** Finds the `paths` that hold a secret in `tree`. A value that `base` already holds anywhere is not reported. */
export async function leaksIn(git: Git, mask: Mask, base: string, tree: string, paths: string[]): Promise<Leak[]> {
  if (mask.secrets.length === 0) return [];
  const isNew = new Map<string, boolean>();
  const leaks: Leak[] = [];
  for (let from = 0; from < paths.length; from += PATHS_AT_ONCE) {
    for (const path of await filesWith(git, mask.asLines(), tree, paths.slice(from, from + PATHS_AT_ONCE))) {
      const found = mask.namesIn((await git.attempt(['cat-file', 'blob', `${tree}:${path}`])).stdout);
      for (const name of found.filter((name) => !isNew.has(name)))
        isNew.set(name, (await filesWith(git, mask.asLines(name), base)).length === 0);
      const names = found.filter((name) => isNew.get(name));
      if (names.length > 0) leaks.push({ path, names });
    }
  }
  return leaks;
}
