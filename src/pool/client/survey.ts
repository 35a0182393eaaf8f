// The pool's runs with their states, for `digest` and `ui`.
import { messageOf } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import type { ListedRun } from '../../run/folder/list.js';
import type { Range } from '../../run/folder/work.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import type { RunState } from '../../run/state/state.js';
import { ClusterConnection, type Sighting } from './connection.js';
import { Checkpoints } from './fetched.js';
import { explained } from './follow.js';
import { remoteOf, requiredRemote } from './remote.js';

const LOOK_EVERY_MS = 3000;

/** With no cluster at hand, the checkpoints alone tell most of it. */
export async function statesInPool(place: ProjectFolders, ids: string[]): Promise<RunState[]> {
  const remote = await requiredRemote(place.project);
  const look = async (): Promise<Sighting[]> => {
    const line = await ClusterConnection.required(place.home);
    const withCause = async (run: Sighting): Promise<Sighting> => {
      const held = await explained(line, run);
      return held === run
        ? run
        : { ...run, reason: { code: 'dependency_stopped', message: `${held.reason?.message}` } };
    };
    return line
      .list(remote.key)
      .then((runs) => Promise.all(runs.filter(({ id }) => ids.includes(id)).map(withCause)))
      .finally(line.close);
  };
  const seen = await look().catch((error: unknown) => {
    say(`Stories that no worker has taken are left out. ${messageOf(error)}`, 'yellow');
    return [];
  });
  const found = await new Checkpoints(place, remote).read(seen, ids);
  return ids.flatMap((id) => found.find(({ run }) => run.id === id)?.state ?? []);
}

/** Asks the cluster only while a page asks, and the remote only when a run has changed. Undefined with no pool to see. */
export async function watchPool(
  place: ProjectFolders,
): Promise<{ view(): Promise<PoolView>; close(): Promise<void> } | undefined> {
  const remote = await remoteOf(place.project);
  if (!remote) return undefined;
  const checkpoints = new Checkpoints(place, remote);
  let line: ClusterConnection | undefined;
  let [view, known]: [PoolView | undefined, string] = [undefined, '[]'];
  let [looking, lookedAt]: [Promise<void> | undefined, number] = [undefined, -Infinity];

  const look = async (): Promise<PoolView> => {
    const seen = (await (line ??= await ClusterConnection.open(place.home))?.list(remote.key)) ?? [];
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
      // Later pages get what is known, so a slow remote never holds up the runs on this machine.
      if (!view) await looking;
      return view as PoolView;
    },
    close: async () => line?.close(),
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
