// Runs of the pool, read from their checkpoints. The fetch goes to a temporary folder, so the person's repository gains nothing.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { writeJson, writeText } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import type { Range } from '../../run/folder/work.js';
import type { LocatedRun, ProjectFolders } from '../../run/handle/locate.js';
import type { Hold } from '../../run/state/hold.js';
import { initialState, type RunState } from '../../run/state/state.js';
import { statusOf } from '../../run/state/status.js';
import { unpackRecord } from '../checkpoint.js';
import { isPooled, leaseRef } from '../names.js';
import { summaryOfCheckpoint, type RemoteSummary } from './connection.js';
import { askRemote, refsOn, type Remote } from './remote.js';

export interface Fetched extends LocatedRun {
  run: RemoteSummary;
  /**
   * The changes from the base to the last finished step. A run with no checkpoint has none, and only a placeholder
   * state.
   */
  work?: Range;
  /** The tip of its branch on the remote. */
  tip?: string;
}

/**
 * Without `--refmap=`, the person's own refspecs could point a ref at objects in the temporary folder, which is
 * deleted.
 */
const FETCH = [
  'fetch',
  '--quiet',
  '--refmap=',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

/**
 * Applies the status that the cluster shows, which is newer than the checkpoint when no worker was there to record it.
 */
function asShown(state: RunState, run: RemoteSummary): RunState {
  const { status, reason, resumes_at, needs, execution } = run;
  if ((run.isOpen && !run.isWaiting) || !execution || (status !== 'queued' && statusOf(state) === status)) return state;
  const hold = { status, code: 'slot', message: '', ...reason, details: undefined } as Hold;
  if (resumes_at) hold.until = Date.parse(resumes_at);
  const completed = status === 'completed';
  const queueing = needs && { hasSlot: false, needs };
  return { ...state, completed, steps: [], queueing, hold: completed || status === 'running' ? null : hold };
}

/** Builds a placeholder state from what the cluster shows. */
export function standInFor(run: RemoteSummary, where: RunState['where']): RunState {
  const { id, title, workflow_id: workflowId, commit, startedAt } = run;
  const names = { id, title, workflowId, where, nonce: workflowId, plan: '', allowRed: false, startedAt };
  const state = initialState({ ...names, branch: run.branch ?? '', baseRef: run.baseRef ?? '', base: '' });
  const delivered = run.status === 'completed' ? commit : null;
  const pool = isPooled(workflowId) ? { host: run.host ?? '' } : undefined;
  return asShown({ ...state, pool, published: commit, delivered }, run);
}

/** Reads checkpoints from the remote, fetching only those that have changed since the last read. */
export class Checkpoints {
  readonly #dir = mkdtempSync(join(tmpdir(), 'storyrun-fetched-'));
  readonly #known = new Map<string, { commit: string; state: RunState }>();

  constructor(
    private readonly place: ProjectFolders,
    private readonly remote: Remote,
  ) {
    // The folder is removed on exit, since a closed pipe ends the command abruptly.
    process.once('exit', () => this.remove());
  }

  remove(): void {
    rmSync(this.#dir, { recursive: true, force: true });
  }

  /** The runs that the cluster shows, and those of the `others` that have a checkpoint. */
  async read(seen: RemoteSummary[], others: string[] | 'all' = []): Promise<Fetched[]> {
    const { place, remote } = this;
    const leases = `${leaseRef(remote.key)}/`;
    const refs = await refsOn(place.project, remote, [`${leases}*`, 'refs/heads/*']);
    const leased = [...refs.keys()].flatMap((ref) => (ref.startsWith(leases) ? ref.slice(leases.length) : []));
    const ids = [...new Set([...seen.map(({ id }) => id), ...(others === 'all' ? leased : others)])].filter((id) =>
      isPooled(`${remote.key}/${id}`),
    );

    const own = Git.at(place.project.top);
    const objects = join(this.#dir, 'objects');
    await writeText(join(objects, 'info/alternates'), `${await own.commonDir()}/objects\n`, { fsync: false });
    const git = own.with({ GIT_OBJECT_DIRECTORY: objects });
    const changed = ids.filter((id) => refs.get(leases + id) !== this.#known.get(id)?.commit && refs.has(leases + id));
    // A lease may have moved since it was listed. The listed commit still arrives, since each checkpoint descends from
    // the one before.
    if (changed.length > 0)
      await askRemote(
        git,
        remote,
        FETCH,
        changed.map((id) => leases + id),
      );
    for (const id of changed) {
      const [commit, where] = [refs.get(leases + id) as string, this.#whereOf(id)];
      const state = { ...(await unpackRecord(git, commit, where.record)), id, where };
      // With `history: local`, this file is what shows that a dependency is completed.
      await writeJson(join(where.record, 'state.json'), state, { fsync: false });
      this.#known.set(id, { commit, state });
    }

    return ids.flatMap((id): Fetched | [] => {
      const state = refs.has(leases + id) ? this.#known.get(id)?.state : undefined;
      const run = seen.find((one) => one.id === id) ?? (state && summaryOfCheckpoint(state));
      if (!run) return [];
      const tip = refs.get(`refs/heads/${state?.branch ?? run.branch}`);
      const found = { ...place, recordOnly: true, run, tip };
      if (!state) return { ...found, state: standInFor(run, this.#whereOf(id)) };
      const to = (state.completed ? state.candidate?.commit : state.tree) ?? state.base;
      return { ...found, state: asShown(state, run), work: { git, from: state.base, to } };
    });
  }

  #whereOf(id: string): RunState['where'] {
    const dir = join(this.#dir, 'runs', id);
    return { ...this.place.project, dir, record: join(this.#dir, 'records', id), worktree: join(dir, 'worktree') };
  }
}

/** Fetches one run's checkpoint, and throws if it has none. */
export async function fetchRun(place: ProjectFolders, remote: Remote, run: RemoteSummary): Promise<Fetched> {
  const [fetched] = await new Checkpoints(place, remote).read([run]);
  if (fetched?.work) return fetched;
  const { id, status, branch } = run;
  throw new UserError(`${id} is ${status} in the pool, and has no checkpoint on ${remote.name} to read.`, {
    next:
      status === 'completed'
        ? `\`git fetch\` brings ${branch}, which holds its work.`
        : `A worker pushes the first when it takes the story. \`storyrun status ${id}\` says where it stands.`,
  });
}
