import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../platform/errors.js';
import { exists } from '../platform/files/files.js';
import type { Project } from '../platform/git/types.js';

export const CONFIG_FILES = ['.harness/config.yaml', '.harness/config.yml'] as const;

/** The nearest folder, from `folder` upward, that holds one of `names`. */
export async function findUpward(folder: string, names: readonly string[]): Promise<string | undefined> {
  for (const name of names) if (await exists(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : findUpward(dirname(folder), names);
}

export const noConfigIn = (folder: string): UserError =>
  new UserError(`There is no ${CONFIG_FILES[0]} in ${folder} or above it.`, {
    next: "Run `storyrun init` in the project's folder.",
  });

/** Finds the project around `cwd`. Every command calls this first, so it loads no parser and starts no process. */
export async function findProject(cwd: string, { needsConfig = true } = {}): Promise<Project> {
  const start = await realpath(cwd);
  // A build can begin in a repository with no config. The folder of run records then marks the project.
  const root =
    (await findUpward(start, CONFIG_FILES)) ?? (await findUpward(start, [needsConfig ? '.harness/runs' : '.git']));
  if (root === undefined) {
    throw needsConfig
      ? noConfigIn(start)
      : new UserError(`${start} is not in a git repository.`, { next: 'Run `git init` there. It needs no commit.' });
  }
  return { root, top: (await findUpward(root, ['.git'])) ?? root };
}
