// Reads the states of the pool's runs, for `digest` and `ui`.
import { messageOf } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import type { ListedRun } from '../../run/folder/list.js';
import type { Range } from '../../run/folder/work.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import type { RunState } from '../../run/state/state.js';
import { ClusterConnection, type RemoteSummary } from './connection.js';
import { Checkpoints } from './fetched.js';
import { explained } from './follow.js';
import { remoteOf, requiredRemote } from './remote.js';

const LOOK_EVERY_MS = 3000;

/**
 * If the cluster cannot be reached, this uses the checkpoints alone, which cover every story that a worker has taken.
 */
export async function statesInPool(place: ProjectFolders, ids: string[]): Promise<RunState[]> {
  const remote = await requiredRemote(place.project);
  const look = async (): Promise<RemoteSummary[]> => {
    const connection = await ClusterConnection.required(place.home);
    const withCause = async (run: RemoteSummary): Promise<RemoteSummary> => {
      const held = await explained(connection, run);
      return held === run
        ? run
        : { ...run, reason: { code: 'dependency_stopped', message: `${held.reason?.message}` } };
    };
    return connection
      .list(remote.key)
      .then((runs) => Promise.all(runs.filter(({ id }) => ids.includes(id)).map(withCause)))
      .finally(connection.close);
  };
  const seen = await look().catch((error: unknown) => {
    say(`Stories that no worker has taken are left out. ${messageOf(error)}`, 'yellow');
    return [];
  });
  const found = await new Checkpoints(place, remote).read(seen, ids);
  return ids.flatMap((id) => found.find(({ run }) => run.id === id)?.state ?? []);
}

/**
 * Asks the cluster only while a page is polling, and the remote only when a run has changed. Returns undefined if the
 * project has no remote.
 */
export async function watchPool(
  place: ProjectFolders,
): Promise<{ view(): Promise<PoolView>; close(): Promise<void> } | undefined> {
  const remote = await remoteOf(place.project);
  if (!remote) return undefined;
  const checkpoints = new Checkpoints(place, remote);
  let connection: ClusterConnection | undefined;
  let [view, known]: [PoolView | undefined, string] = [undefined, '[]'];
  let [looking, lookedAt]: [Promise<void> | undefined, number] = [undefined, -Infinity];

  const look = async (): Promise<PoolView> => {
    const seen = (await (connection ??= await ClusterConnection.open(place.home))?.list(remote.key)) ?? [];
    const sign = JSON.stringify(
      seen.map(({ execution, revision, status, reason }) => [execution, revision, status, reason]),
    );
    if (sign === known) return { runs: view?.runs ?? [] };
    const found = await checkpoints.read(seen);
    known = sign;
    return { runs: found.map(({ state, work, run }) => ({ key: place.key, state, work, temporalUrl: run.uiUrl })) };
  };
  return {
    async view() {
      if (!looking && performance.now() - lookedAt > LOOK_EVERY_MS)
        looking = look()
          .catch((error: unknown) => ({
            runs: view?.runs ?? [],
            problem: `The pool cannot be read. ${messageOf(error)}`,
          }))
          .then((seen) => void ([view, looking, lookedAt] = [seen, undefined, performance.now()]));
      // Only the first call waits. Later ones get the last view, so that a slow remote never delays the display of
      // local runs.
      if (!view) await looking;
      return view as PoolView;
    },
    close: async () => connection?.close(),
  };
}

/** A run in the pool, as of its last checkpoint. */
export interface PoolRun extends ListedRun {
  work?: Range;
  temporalUrl: string | null;
}

export interface PoolView {
  runs: PoolRun[];
  problem?: string;
}
