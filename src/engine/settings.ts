// Decides what a home's engine should run, from what it runs now and from this command's build and environment.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { packagePath, thisBuild } from '../platform/package.js';
import { isNewer } from '../platform/versions.js';
import { entryPoint } from './background.js';
import { provideServerBinary } from './binary.js';
import { holderOf } from './claims.js';
import { configuredCluster } from './cluster.js';
import { PARTS } from './logs.js';
import { metricsAddress, requireFree } from './metrics.js';
import type { Progress } from './progress.js';
import { readRecord, targetOf, type Cluster, type Settings } from './records.js';

// The engine keeps only the variables that it needs to run git and keep the machine awake. Jobs get their own run's
// environment.
const KEPT = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\w+|LD_LIBRARY_PATH|DEVELOPER_DIR|DBUS_SESSION_BUS_ADDRESS)$/,
  /^XDG_(\w+_HOME|RUNTIME_DIR)$/,
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH)$/,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|STORYRUN_DEBUG)$/,
];

function engineEnv(env: NodeJS.ProcessEnv): Record<string, string> {
  const kept = Object.entries(env).filter(([name, value]) => value && KEPT.some((pattern) => pattern.test(name)));
  return Object.fromEntries(kept) as Record<string, string>;
}

const thisInstallation = (): Pick<Settings, 'build' | 'root' | 'node'> => ({
  build: thisBuild(),
  root: resolve(packagePath('.')),
  node: process.execPath,
});

export const anyPartRuns = (home: Home): boolean => PARTS.some((part) => holderOf(home, part));

function shouldReplace(current: Settings): boolean {
  const { build, root } = thisInstallation();
  if (!existsSync(entryPoint(current.root, 'worker')) || !existsSync(current.node)) return true;
  // Where the files were changed in place, even to an older version, the worker's own code is gone.
  return root === current.root ? build.id !== current.build.id : isNewer(build, current.build);
}

const place = ({ address, namespace }: Cluster): string =>
  `${address.replace(/^localhost:/, '127.0.0.1:')} (namespace ${namespace})`;

/** A shell that asks for no metrics leaves a running engine's as they are. */
async function wantedMetrics(env: NodeJS.ProcessEnv, current?: string): Promise<string | undefined> {
  const address = metricsAddress(env) ?? current;
  if (address && address !== current) await requireFree(address);
  return address;
}

/** Returns the settings that a running engine should have, which are `current` itself if nothing has to change. */
async function revise(
  home: Home,
  current: Settings,
  named: Cluster | undefined,
  env: NodeJS.ProcessEnv,
  progress: Progress,
): Promise<Settings> {
  const target = targetOf(home, current);
  if (named && (!target || place(named) !== place(target))) {
    const using = current.temporal.cluster ? place(current.temporal.cluster) : 'its embedded server';
    throw new UserError(
      `This shell names the Temporal cluster ${place(named)}, but the engine is running on ${using}.`,
      {
        next: 'Run `storyrun down` first, or set STORYRUN_HOME to another folder for a second engine.',
      },
    );
  }
  let { temporal } = current;
  if (temporal.cluster && named && JSON.stringify(named) !== JSON.stringify(temporal.cluster))
    temporal = { cluster: named };
  if (temporal.binary && !existsSync(temporal.binary.path))
    temporal = { binary: await provideServerBinary(env, progress) };
  const replace = shouldReplace(current);
  const metrics = await wantedMetrics(env, current.metrics);
  if (!replace && temporal === current.temporal && metrics === current.metrics) return current;
  return {
    ...current,
    ...(replace && { ...thisInstallation(), env: engineEnv(env) }),
    temporal,
    metrics,
    revision: randomUUID(),
  };
}

/** A running engine stays on its Temporal service; one that is down starts on whichever this shell names. */
export async function wantedSettings(home: Home, env: NodeJS.ProcessEnv, progress: Progress): Promise<Settings> {
  const current = readRecord(home, 'settings');
  const cluster = await configuredCluster(env);
  if (current && anyPartRuns(home)) return revise(home, current, cluster, env, progress);
  const metrics = await wantedMetrics(env);
  const temporal = cluster ? { cluster } : { binary: await provideServerBinary(env, progress) };
  return { revision: randomUUID(), ...thisInstallation(), env: engineEnv(env), temporal, metrics };
}
