// How each kind of sandbox is started.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { packagePath } from '../package.js';
import type { Env } from '../processes/variables.js';
import { findBubblewrap } from './bubblewrap.js';
import { REQUEST_VARIABLE, SOCKETS, bubblewrapCommand, containerCommand, type Container } from './commands.js';
import type { InsideRequest, LaunchRequest } from './job.js';
import { listeningPorts } from './listening.js';
import type { Routing } from './route.js';
import { seatbeltProfile } from './seatbelt.js';
import { DEFAULT_IMAGE } from './containers.js';
import { homePath, linkIntoHome, makeMountPoints, mountsFor } from './view.js';

const REMOVAL_MS = 20_000;

export interface Launch {
  order: LaunchRequest;
  job: string[];
  shell: Env;
  /** A short-lived folder that holds the sockets which lead out. */
  folder: string;
  /** Ports of this machine that the job may reach. */
  opened: InsideRequest['forwards'];
  closed: Routing['closed'];
}

export interface Start {
  argv: string[];
  env: Env;
  /** Ends a container whose client has gone. */
  remove?(): void;
}

function programOnPath(name: string, shell: Env): string {
  const program = which.sync(name, { path: shell.PATH, nothrow: true });
  if (!program) throw new Error(`${name} is not on PATH.`);
  return program;
}

const insideCommand = (job: string[]): string[] => [
  process.execPath,
  packagePath('dist/platform/sandbox/inside.js'),
  ...job,
];

function insideOrder({ order: { env, agentFolder }, shell, opened }: Launch): InsideRequest {
  const { variable, dir = '', pointsTo = '' } = agentFolder ?? {};
  return {
    env: { ...env, HOME: homePath(shell), ...(variable && { [variable]: join(dir, pointsTo) }) },
    sockets: SOCKETS,
    forwards: opened,
  };
}

/** A job can read the environment of the program that confines it, so that gets none of the person's. */
function bareEnv(shell: Env, inside: InsideRequest): Env {
  const kept = Object.entries(shell).filter(([name]) => /^(STORYRUN_JOB_.*|LD_LIBRARY_PATH)$/.test(name));
  return { ...Object.fromEntries(kept), [REQUEST_VARIABLE]: JSON.stringify(inside) };
}

function startBubblewrap(launch: Launch): Start {
  const { order, job, shell, folder } = launch;
  const program = findBubblewrap(shell);
  if (!program) throw new Error('bwrap is not on PATH.');
  const mounts = mountsFor(order, shell, folder);
  makeMountPoints(mounts);
  const argv = bubblewrapCommand(program, { mounts, cwd: order.cwd, argv: insideCommand(job) });
  return { argv, env: bareEnv(shell, insideOrder(launch)) };
}

function startContainer(kind: Container['kind'], launch: Launch): Start {
  const { order, job, shell, folder } = launch;
  const program = programOnPath(kind, shell);
  const mounts = mountsFor(order, shell, folder);
  makeMountPoints(mounts);
  const container = {
    kind,
    image: order.settings.image ?? DEFAULT_IMAGE,
    name: `storyrun-${randomUUID()}`,
    user: `${process.getuid?.()}:${process.getgid?.()}`,
  };
  const argv = insideCommand(job).map((word) => (word === process.execPath ? 'node' : word));
  return {
    argv: containerCommand(program, container, { mounts, cwd: order.cwd, argv }),
    env: { ...shell, [REQUEST_VARIABLE]: JSON.stringify({ ...insideOrder(launch), shellPath: shell.PATH ?? '' }) },
    remove: () =>
      spawnSync(program, ['rm', '--force', container.name], { env: shell, stdio: 'ignore', timeout: REMOVAL_MS }),
  };
}

/** A port that is listening before the job starts belongs to another program, so it is closed to the job. */
async function portsClosedTo({ shell, opened, closed }: Launch): Promise<number[]> {
  const listening = listeningPorts(shell, 'darwin');
  const temporal = (await closed()).flatMap(({ ports }) => ports);
  return [...temporal, ...listening.filter((port) => !opened.some((open) => open.port === port))];
}

/** Seatbelt cannot put one folder in another's place, so variables and links point to the job's own. */
async function startSeatbelt(launch: Launch): Promise<Start> {
  const { order, job, shell, folder } = launch;
  const temp = join(folder, 'tmp');
  mkdirSync(temp);
  const mounts = [...mountsFor(order, shell, folder), { source: temp, target: temp, writable: true }];
  linkIntoHome(mounts, homePath(shell));
  const { env } = insideOrder(launch);
  const TMPDIR = env.TMPDIR ?? temp;
  const own = { HOME: order.home, TMPDIR, TMPPREFIX: join(TMPDIR, 'zsh'), CLAUDE_CODE_TMPDIR: TMPDIR };
  const lfs = order.lfs && { GIT_CONFIG_PARAMETERS: `'${`lfs.storage=${order.lfs.own}`.replaceAll("'", "'\\''")}'` };
  const profile = seatbeltProfile(mounts, await portsClosedTo(launch));
  const confined = [programOnPath('sandbox-exec', shell), '-p', profile, ...insideCommand(job)];
  return {
    argv: ['/bin/sh', '-c', 'cd "$0" && exec "$@"', order.cwd, ...confined],
    env: bareEnv(shell, { env: { ...env, ...own, ...lfs }, sockets: folder, forwards: [] }),
  };
}

export async function startOf(launch: Launch): Promise<Start> {
  const { kind } = launch.order.settings;
  if (kind === 'bubblewrap') return startBubblewrap(launch);
  return kind === 'seatbelt' ? startSeatbelt(launch) : startContainer(kind, launch);
}
