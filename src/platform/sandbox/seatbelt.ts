// The profile that confines a job on macOS. Seatbelt moves no paths and has no network of its own: it only allows and
// denies, and of the rules that match, the last one decides.
import type { Mount } from './mounts.js';

/** Left out on purpose: the keychain, the clipboard, Apple events, and Launch Services, which starts programs outside. */
const SERVICES = [
  'com.apple.bsd.dirhelper',
  'com.apple.FontObjectsServer',
  'com.apple.fonts',
  'com.apple.logd',
  'com.apple.PowerManagement.control',
  'com.apple.system.logger',
  'com.apple.system.notification_center',
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.trustd.agent',
];

/** Only these are allowed, since `kern.procargs2` holds the environment of the user's other processes. */
const SYSCTL_PREFIXES = [
  ...['hw.', 'machdep.cpu.', 'net.routetable.', 'sysctl.proc_', 'vm.loadavg', 'kern.argmax', 'kern.boottime'],
  ...['kern.hostname', 'kern.max', 'kern.ngroups', 'kern.os', 'kern.proc.', 'kern.secure_kernel', 'kern.usrstack'],
  'kern.version',
];

const DEVICES = ['null', 'zero', 'random', 'urandom', 'tty', 'ptmx', 'dtracehelper', 'stdin', 'stdout', 'stderr'];
const USERS_TEMP = '^/private/var/folders/[^/]+/[^/]+/T/';

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
const filters = (filter: string, values: string[]): string =>
  values.map((value) => `(${filter} ${quoted(value)})`).join(' ');

const EVERY_JOB = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm iokit-get-properties)',
  '(allow signal process-info* (target same-sandbox))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  `(allow mach-lookup ${filters('global-name', SERVICES)})`,
  `(allow sysctl-read ${filters('sysctl-name-prefix', SYSCTL_PREFIXES)})`,
  // Java asks for the processor's features by writing this one.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  // Resolving a path looks at every folder above it. This shows no folder's list and no file's content.
  '(allow file-read-metadata)',
  '(allow file-read* (literal "/"))',
  `(allow file-read* file-write* file-ioctl ${filters(
    'literal',
    DEVICES.map((name) => `/dev/${name}`),
  )} (subpath "/dev/fd"))`,
  // The system's git looks itself up in this cache, and the system's mktemp ignores TMPDIR.
  `(allow file-read* (regex #"${USERS_TEMP}xcrun_db"))`,
  `(allow file-read* file-write* (regex #"${USERS_TEMP}tmp\\."))`,
  '(allow system-socket (socket-domain AF_UNIX))',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

function rulesFor({ source, target, writable }: Mount): string[] {
  const path = `(subpath ${quoted(source ?? target)})`;
  const connect = `network-outbound (remote unix-socket ${path})`;
  if (!source) return [`(deny file-read-data file-read-xattr ${path})`, `(deny ${connect})`];
  const reading = [`(allow file-read* file-read-data file-read-xattr ${path})`, `(allow ${connect})`];
  if (!writable) return reading;
  return [
    ...reading,
    `(allow file-write* ${path})`,
    `(allow network-bind network-inbound (local unix-socket ${path}))`,
  ];
}

/** `closedPorts` are those of this machine's own servers. A job shares its loopback with them. */
export function seatbeltProfile(mounts: Mount[], closedPorts: number[]): string {
  const outerFirst = mounts.toSorted((a, b) => (a.source ?? a.target).length - (b.source ?? b.target).length);
  const ports = closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return [...new Set([...EVERY_JOB, ...outerFirst.flatMap(rulesFor), ...ports])].join('\n');
}
