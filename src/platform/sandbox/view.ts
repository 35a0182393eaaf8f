// The files that a sandbox shows.
import { lstatSync, mkdirSync, readlinkSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { treesRootOf } from '../git/workspace/trees-folder.js';
import type { Env } from '../processes/variables.js';
import { SOCKETS } from './commands.js';
import type { LaunchRequest } from './job.js';
import { arrange, isUnder, mountAround, type Mount } from './mounts.js';
import { MACOS_SYSTEM, SYSTEM, ownFiles, realOrNone, toolchains } from './programs.js';
import { isContainer } from './containers.js';

/** The scratch home lies at the path of the person's own, so that toolchains find themselves where they were. */
export function homePath(shell: Env): string {
  const home = resolve(shell.HOME || homedir());
  return ['/', '/tmp'].includes(home) ? '/home/storyrun' : home;
}

/** Mounts a path under its real name too, since a link elsewhere may lead there. A missing path gives no mount. */
function readOnly(path: string): Mount[] {
  const source = realOrNone(path);
  return source ? [...new Set([source, resolve(path)])].map((target) => ({ source, target })) : [];
}

function writable(path: string, target: string = path): Mount {
  mkdirSync(path, { recursive: true });
  return { source: realOrNone(path), target, writable: true };
}

export function mountsFor(order: LaunchRequest, shell: Env, sockets: string): Mount[] {
  const { settings, agentFolder } = order;
  const home = homePath(shell);
  const [person = home, ...closed] = [home, order.engineHome, treesRootOf(order.engineHome), order.checkout].map(
    (path) => realOrNone(path) ?? path,
  );
  const isHarmless = ({ source = '' }: Mount): boolean =>
    ![person, '/tmp', '/run', '/var', '/private/tmp', '/private/var'].some((path) => isUnder(path, source)) &&
    !closed.some((path) => isUnder(source, path) && !isUnder(person, path));
  const machine = [
    ...(settings.kind === 'seatbelt' ? MACOS_SYSTEM : SYSTEM)
      .flatMap(readOnly)
      .map((mount) => ({ ...mount, isLink: mount.source !== mount.target })),
    ...toolchains(shell, home).flatMap(readOnly).filter(isHarmless),
  ];
  const named = settings.readable_paths.map((path) => path.replace(/^~/, () => home));
  const shown = [...ownFiles(), ...order.readable, ...named].flatMap(readOnly);
  const wanted = [
    writable(order.home, home),
    ...[...order.writable, ...(agentFolder ? [agentFolder.dir] : [])].map((path) => writable(path)),
    ...(agentFolder?.inHome ? [{ ...writable(agentFolder.dir, join(home, agentFolder.inHome)), isInHome: true }] : []),
    ...(order.lfs ? [writable(order.lfs.own, order.lfs.shared)] : []),
    { source: sockets, target: SOCKETS },
    ...(isContainer(settings.kind) ? [] : machine),
    ...shown,
  ];
  const isAskedFor = (path: string): boolean => path !== closed[0] && shown.some(({ source }) => source === path);
  const hidden = [person, ...closed].filter((path) => realOrNone(path) && !isAskedFor(path));
  return arrange(wanted, hidden);
}

/**
 * Makes the mount points that lie in writable folders. An earlier job may have left a link in the place of one, which
 * the mounting would follow; and a container's engine would make them root's.
 */
export function makeMountPoints(mounts: Mount[]): void {
  for (const [at, { source, target }] of mounts.entries()) {
    const around = mountAround(mounts.slice(0, at), target);
    if (!around?.source || !around.writable) continue;
    const names = relative(around.target, target).split('/');
    let path = around.source;
    for (const [depth, name] of names.entries()) {
      path = join(path, name);
      const isFile = depth === names.length - 1 && source !== undefined && !statSync(source).isDirectory();
      const found = lstatSync(path, { throwIfNoEntry: false });
      if (isFile ? found?.isFile() : found?.isDirectory()) continue;
      if (found) rmSync(path, { recursive: true, force: true });
      if (isFile) writeFileSync(path, '', { flag: 'wx' });
      else mkdirSync(path);
    }
  }
}

/** Where nothing can be mounted, the scratch home gets a link for each thing that is shown of the person's `home`. */
export function linkIntoHome(mounts: Mount[], home: string): void {
  for (const [at, { source, target, writable, isInHome }] of mounts.entries()) {
    const around = mountAround(mounts.slice(0, at), target);
    if (!source || (writable && !isInHome) || around?.target !== home || !around.source) continue;
    const link = join(around.source, relative(home, target));
    // The folders on the way may have been replaced by links, which must not be followed.
    if (dirname(target) !== home) makeMountPoints([around, { target: dirname(target) }]);
    if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(link) === source) continue;
    rmSync(link, { recursive: true, force: true });
    symlinkSync(source, link);
  }
}
