// Decides whether a name means a run on another machine. `status` loads this file, so Temporal's client is imported
// late.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readRecord } from '../../engine/records.js';
import { UserError } from '../../platform/errors.js';
import { openHome, type Home } from '../../platform/home.js';
import {
  findProjectFolders,
  locateRun,
  readRun,
  type LocatedRun,
  type ProjectFolders,
} from '../../run/handle/locate.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { refuseOwnTurn } from '../../run/handle/shell.js';
import { statusOf } from '../../run/state/status.js';
import type { RemoteSummary } from './connection.js';
import type { RemoteRun } from './control.js';
import type { Fetched } from './fetched.js';

/** A project's key, then a run's id. */
export const WORKFLOW_ID = /^[A-Za-z0-9][\w.-]*-([0-9a-f]{6}|[0-9a-f]{12})\/[A-Za-z0-9][\w.-]*(?<!\.ya?ml|\.md)$/i;

/** A quick check that needs no import. If it is false there is certainly no cluster. */
export function mayHaveCluster(home: Home): boolean {
  const { TEMPORAL_ADDRESS, TEMPORAL_CONFIG_FILE, XDG_CONFIG_HOME } = process.env;
  const folders = [XDG_CONFIG_HOME || [], join(homedir(), '.config'), join(homedir(), 'Library/Application Support')];
  const hasProfile = folders.flat().some((folder) => existsSync(join(folder, 'temporalio', 'temporal.toml')));
  return Boolean(
    TEMPORAL_ADDRESS || TEMPORAL_CONFIG_FILE || hasProfile || readRecord(home, 'settings')?.temporal.cluster,
  );
}

/**
 * Finds the run that a workflow id names, or the story's run in the pool. The caller must see that its connection is
 * closed.
 */
async function remoteRun(id: string): Promise<RemoteRun | undefined> {
  if (WORKFLOW_ID.test(id)) {
    const place = await findProjectFolders().catch(() => undefined);
    if (id.startsWith(`${place?.key}/`)) return undefined;
    return (await import('./control.js')).runNamed(await openHome(), id, place);
  }
  const place = await findProjectFolders();
  if (!mayHaveCluster(place.home)) return undefined;
  const here = await readRun(place, storyIdOf(id));
  // A story that was cancelled here may have gone to the pool since.
  if (here && !here.recordOnly && statusOf(here.state) !== 'cancelled') return undefined;
  if (!(await (await import('./remote.js')).remoteOf(place.project))) return undefined;
  const found = (await import('./control.js')).findInPool(place, storyIdOf(id), here?.state.updatedAt ?? 0);
  // A local run can still be read while the cluster is down.
  return here ? found.catch(() => undefined) : found;
}

/** Finds a local or remote run, for a command that only reads its files. */
export async function locateToRead(id: string): Promise<LocatedRun & Partial<Fetched>> {
  return (await remoteRun(id))?.read() ?? locateRun(id);
}

/** Finds a remote run for a command that changes it. An agent may not do that to its own run. */
export function remoteRunToControl(id: string): Promise<RemoteRun | undefined> {
  refuseOwnTurn(id);
  return remoteRun(id);
}

/** Returns the remote run with this id or, with no id, all runs in the project's pool. */
export async function findRemoteRuns({ place, id }: { place?: ProjectFolders; id?: string }): Promise<RemoteSummary[]> {
  if (id !== undefined) return [(await (await remoteRun(id))?.look()) ?? []].flat();
  if (!place || !mayHaveCluster(place.home)) return [];
  const remote = await (await import('./remote.js')).remoteOf(place.project);
  return remote ? (await import('./control.js')).runsInPool(place.home, remote.key) : [];
}

/** The ids that a new story must avoid. The list is empty if the cluster is down. */
export const idsInPool = async (place: ProjectFolders): Promise<string[]> =>
  (await findRemoteRuns({ place }).catch(() => [])).map(({ id }) => id);

/** Refuses a local run of each story that the pool is running or has delivered, since it would be paid for twice. */
export async function refusalsOfPool(place: ProjectFolders, ids: string[]): Promise<Map<string, UserError>> {
  const refusals = new Map<string, UserError>();
  for (const { id, status, isOpen, branch } of ids.length > 0 ? await findRemoteRuns({ place }) : []) {
    if (!ids.includes(id)) continue;
    if (isOpen) {
      const next = `\`storyrun run --pool ${id}\` goes on with it there. To run it here, \`storyrun cancel ${id}\` first.`;
      refusals.set(id, new UserError(`${id} is ${status} in the pool.`, { next }));
    } else if (status === 'completed' && branch && !(await readRun(place, id))?.state.delivered) {
      const remote = await (await import('./remote.js')).remoteWith(place.project, branch);
      const next = `\`git fetch\` brings ${branch}. To run it again, delete that branch on ${remote} first.`;
      if (remote) refusals.set(id, new UserError(`${id} has completed in the pool.`, { next }));
    }
  }
  return refusals;
}
