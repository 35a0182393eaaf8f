// The command lines that start a sandbox.
import type { Mount } from './mounts.js';

/** Carries the job's environment in, so that no secret is on a command line or on disk. */
export const REQUEST_VARIABLE = 'STORYRUN_SANDBOX';

/** Inside, the folder of the two sockets that lead out. */
export const SOCKETS = '/run/storyrun';
export const PROXY_SOCKET = 'proxy';
export const LIFELINE_SOCKET = 'lifeline';

interface Box {
  mounts: Mount[];
  cwd: string;
  argv: string[];
}

export function bubblewrapCommand(program: string, { mounts, cwd, argv }: Box): string[] {
  return [
    // bubblewrap would die of these signals and take the job along, before an agent could report what it spent.
    ...['/bin/sh', '-c', 'trap "" INT TERM HUP; exec "$@"', 'sh', program],
    ...['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
    ...mounts.flatMap(({ source, target, writable, isLink }) =>
      source ? [isLink ? '--symlink' : writable ? '--bind' : '--ro-bind', source, target] : ['--tmpfs', target],
    ),
    ...['--remount-ro', '/', '--chdir', cwd, '--', ...argv],
  ];
}

export interface Container {
  kind: 'docker' | 'podman';
  name: string;
  image: string;
  /** `UID:GID`, so that what the job writes is the person's. */
  user: string;
}

// Both clients read this option as a line of CSV.
const field = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function mountOption({ source, target, writable }: Mount): string {
  const fields = source ? ['type=bind', `source=${source}`] : ['type=tmpfs'];
  return [...fields, `target=${target}`, ...(source && !writable ? ['readonly'] : [])].map(field).join(',');
}

export function containerCommand(program: string, container: Container, { mounts, cwd, argv }: Box): string[] {
  const [entrypoint = '', ...args] = argv;
  return [
    ...[program, 'run', '--rm', '--interactive', '--init', '--pull=never', '--name', container.name],
    ...['--network=none', '--read-only', '--cap-drop=ALL', '--log-driver=none', '--shm-size=1g'],
    // SELinux would otherwise need the person's folders to be relabelled.
    ...['--security-opt=no-new-privileges', '--security-opt=label=disable'],
    ...(container.kind === 'podman' ? ['--userns=keep-id'] : []),
    ...['--user', container.user, '--tmpfs', '/tmp:exec,mode=1777', '--tmpfs', '/var/tmp:exec,mode=1777'],
    ...mounts.flatMap((mount) => ['--mount', mountOption(mount)]),
    ...['--env', REQUEST_VARIABLE, '--workdir', cwd, '--entrypoint', entrypoint, container.image, ...args],
  ];
}
