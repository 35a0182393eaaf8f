import { join, posix, relative } from 'node:path';
import type { Project } from '../types.js';
import { treesDirOf } from './trees-folder.js';

/** The project's folder within its repository; empty at the top. */
export const prefixOf = ({ root, top }: Project): string => relative(top, root);

export const storeDirOf = (runDir: string): string => join(runDir, 'store.git');
export const worktreeTopOf = (runDir: string): string => join(treesDirOf(runDir), 'worktree');
/** The second worktree, for a stage that works beside another. */
export const besideTopOf = (runDir: string): string => join(treesDirOf(runDir), 'beside');
/** The gates may run trials in more clones than the first, which has the number 1. */
export const MAX_CLONES = 4;
export const CLONE_NUMBERS = Array.from({ length: MAX_CLONES }, (_, at) => at + 1);
export const cloneNameOf = (number: number): `clone${string}` => (number === 1 ? 'clone' : `clone${number}`);
export const cloneTopOf = (runDir: string, number = 1): string => join(treesDirOf(runDir), cloneNameOf(number));
/** What sandboxed jobs keep beside the trees, such as the caches in their homes. It goes when the trees do. */
export const scratchDirOf = (runDir: string): string => join(runDir, 'scratch');

/** The project's folder in a run's worktree. */
export const worktreeDirOf = (project: Project, runDir: string): string =>
  join(worktreeTopOf(runDir), prefixOf(project));

/** From a path as git names it to one relative to the project. */
export function toProjectPath(prefix: string, path: string): string {
  if (!prefix) return path;
  if (path.startsWith(`${prefix}/`)) return path.slice(prefix.length + 1);
  return posix.relative(`/${prefix}`, `/${path}`) || '.';
}

export function toRepositoryPath(prefix: string, path: string): string {
  const joined = posix.join(prefix, path).replace(/\/$/, '');
  return joined === '.' ? '' : joined;
}
