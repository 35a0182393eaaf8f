import { isAbsolute } from 'node:path';

/** What the guard may ask about the machine. Every path is absolute. What cannot be read is undefined or empty. */
export interface Machine {
  env: Record<string, string | undefined>;
  tempFolders: string[];
  kindOf(path: string): 'folder' | 'file' | undefined;
  linkTarget(path: string): string | undefined;
  list(folder: string): string[];
  readText(path: string): string | undefined;
}

/** A placeholder for the part of a word that is known only when the command runs. */
export const UNKNOWN = '\ue000';
export const isKnown = (text: string): boolean => !text.includes(UNKNOWN);

/** Makes a path absolute. Unlike `resolve`, it keeps `..`, which leads somewhere else after a symbolic link. */
export function pathFrom(cwd: string, path: string): string {
  return isAbsolute(path) || path.startsWith(UNKNOWN) ? path : `${cwd}/${path}`;
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

const MAX_LINKS = 40;

/** Follows symbolic links as the kernel would, also toward a file that does not exist yet. */
export function realPath(path: string, machine: Machine, followLast = true): string {
  const todo = path.split('/');
  let done: string[] = [];
  for (let links = 0, name = todo.shift(); name !== undefined; name = todo.shift()) {
    if (name === '..') done.pop();
    if (name === '' || name === '.' || name === '..') continue;
    const follow = (followLast || todo.length > 0) && links < MAX_LINKS;
    const target = follow ? machine.linkTarget(`/${[...done, name].join('/')}`) : undefined;
    if (target === undefined) {
      done.push(name);
      continue;
    }
    links++;
    if (isAbsolute(target)) done = [];
    todo.unshift(...target.split('/'));
  }
  return `/${done.join('/')}`;
}
