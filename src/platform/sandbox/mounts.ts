import { join, relative } from 'node:path';

export interface Mount {
  /** A real path of this machine. Without one, `target` is covered by an empty folder. */
  source?: string;
  target: string;
  writable?: boolean;
  /** `target` is a link to `source`, as /bin is to /usr/bin. */
  isLink?: boolean;
  /** A writable folder that programs look for in the home, and not at its real path. */
  isInHome?: boolean;
}

export const isUnder = (path: string, folder: string): boolean =>
  folder === '/' || path === folder || path.startsWith(`${folder}/`);

/** The mount in which `target` lies. `mounts` are as `arrange` gives them. */
export const mountAround = (mounts: Mount[], target: string): Mount | undefined =>
  mounts.findLast((mount) => isUnder(target, mount.target));

/**
 * Outer mounts first. Of two for one target, the first counts. `hidden` folders stay closed where a read-only mount
 * would show them in passing.
 */
export function arrange(wanted: Mount[], hidden: string[]): Mount[] {
  const covers = wanted.flatMap(({ source, target, writable, isLink }) =>
    source && !writable && !isLink
      ? hidden.filter((path) => isUnder(path, source)).map((path) => ({ target: join(target, relative(source, path)) }))
      : [],
  );
  const all: Mount[] = [...wanted.filter(({ writable }) => writable), ...covers, ...wanted];
  const mounts: Mount[] = [];
  for (const mount of all.sort((a, b) => a.target.length - b.target.length)) {
    const around = mountAround(mounts, mount.target);
    const isShown = around?.source && !around.writable && !mount.writable && mount.source;
    if (around?.target !== mount.target && !isShown) mounts.push(mount);
  }
  return mounts;
}
