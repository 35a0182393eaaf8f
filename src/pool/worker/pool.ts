import { dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { UserError } from '../../platform/errors.js';
import { listFolder } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { treesDirOf } from '../../platform/git/workspace/trees-folder.js';
import type { Home } from '../../platform/home.js';
import { digestOf } from '../../platform/text.js';
import { readState, workflowIdOf } from '../../run/folder/store.js';
import type { SharedLimits } from '../../run/handle/remote-requests.js';
import { readKey } from '../../run/handle/shared-key.js';
import type { Batch } from '../../run/limits/batch.js';
import { batchesDir, saveBatch } from '../../run/limits/store.js';
import { costOf } from '../../run/state/cost.js';
import type { RunState } from '../../run/state/state.js';
import { shouldMove, statusOf } from '../../run/state/status.js';
import { readCheckpoint } from '../checkpoint.js';
import { readPoolSettings } from '../membership.js';
import { Mirror } from '../mirror.js';
import { isPooled, leaseRef, repositoryOf } from '../names.js';
import type { PoolSettings } from '../settings.js';
import { Lease, sameTenure } from './lease.js';
import { WorkerSlots } from './slots.js';

const KEPT_MS = 3 * 24 * 3600_000;

const unlessRefused = (error: unknown): undefined | Promise<never> =>
  error instanceof UserError ? undefined : Promise.reject(error);

/**
 * A worker's part in the pool: the repositories that it serves and the runs that it holds. It is idle without a
 * `pool.yaml`.
 */
export class Pool {
  settings: Required<PoolSettings> | undefined;
  readonly workerSlots = new WorkerSlots();
  /** Keeps the claiming of a lease from overlapping with the check for lost ones. */
  readonly leasing = new Mutex();
  #mirrors = new Map<string, Mirror>();
  /** Costs in dollars, keyed by a checkpoint's commit. */
  readonly #costs = new LRUCache<string, number>({ max: 5000 });
  isLoaded = false;

  constructor(readonly home: Home) {}

  /** Reads the settings again. Bad ones throw, and leave the last good ones in force. */
  async load(): Promise<Mirror[]> {
    this.settings = await readPoolSettings(this.home);
    const mirrors = (this.settings?.repositories ?? []).map((url) =>
      Object.assign(this.#mirrors.get(repositoryOf(url)) ?? new Mirror(this.home, url), { url }),
    );
    this.#mirrors = new Map(mirrors.map((mirror) => [mirror.repository, mirror]));
    // After a restart the earlier jobs are still running, so their runs get their slots back.
    if (!this.isLoaded)
      for (const { workflowId, hold } of await this.#moving()) this.workerSlots.take(workflowId, hold?.until);
    this.workerSlots.size = this.settings?.slots ?? 0;
    this.isLoaded = true;
    return [...this.#mirrors.values()];
  }

  leaseOf(dir: string): Lease {
    return new Lease(this.home, dir, (repository) => this.#mirrors.get(repository));
  }

  async mirrorOf({ where }: RunState): Promise<Mirror | undefined> {
    return this.#mirrors.get((await this.leaseOf(where.dir).held())?.repository ?? '');
  }

  /** Saves a command's limits as a batch on this worker, and returns the batch's id. */
  async batchFor(workflowId: string, limits: SharedLimits): Promise<string> {
    const id = `pool-${digestOf(JSON.stringify(limits)).slice(0, 12)}`;
    await saveBatch(batchesDir(this.home.dir, dirname(workflowId)), { ...limits, format: 1, id });
    return id;
  }

  /**
   * Returns what each story of a batch has cost on any worker. It reads the signed checkpoints, since anyone can forge
   * a memo.
   */
  async costsOf(state: RunState, { runs }: Batch): Promise<Map<string, number>> {
    const costs = new Map<string, number>();
    const mirror = await this.mirrorOf(state);
    if (!mirror) return costs;
    await mirror.fetch();
    const [git, key, project] = [await mirror.git(), await readKey(this.home), dirname(state.workflowId)];
    const leases = await git.run(['for-each-ref', '--format=%(objectname) %(refname:lstrip=-1)', leaseRef(project)]);
    for (const [, commit = '', id = ''] of leases.matchAll(/^(\w+) (.+)$/gm)) {
      if (!runs.some((run) => run.id === id)) continue;
      if (!this.#costs.has(commit)) {
        const checkpoint = await readCheckpoint(git, key, workflowIdOf(project, id)).catch(unlessRefused);
        this.#costs.set(commit, costOf(checkpoint?.state.turns ?? []).usd ?? 0);
      }
      costs.set(id, this.#costs.get(commit) ?? 0);
    }
    return costs;
  }

  /** Stops the jobs of runs that have gone to another host, without waiting for their next push to fail. */
  async dropLost(): Promise<string[]> {
    const since = performance.now();
    const dropped: string[] = [];
    for (const state of await this.#moving()) {
      const mirror = await this.mirrorOf(state);
      // While the remote is down, no other worker can take the lease either.
      if (await mirror?.fetch(performance.now() - since).catch(() => 'down')) continue;
      await this.leasing.runExclusive(async () => {
        if (mirror && !(await this.#isTaken(mirror, state))) return;
        await this.leaseOf(state.where.dir).giveUp();
        this.workerSlots.free(state.workflowId);
        dropped.push(state.workflowId);
      });
    }
    return dropped;
  }

  async #isTaken(mirror: Mirror, { workflowId, where }: RunState): Promise<boolean> {
    const held = await this.leaseOf(where.dir).held();
    const theirs = await readCheckpoint(await mirror.git(), await readKey(this.home), workflowId).catch(unlessRefused);
    // The fetch may be older than our own claim.
    return Boolean(held && theirs && theirs.epoch >= held.epoch && !sameTenure(theirs, held));
  }

  /**
   * Deletes the folders of old runs. The remote has everything that they made, and nobody cleans up a worker by hand.
   */
  async removeOld(now: number = Date.now()): Promise<void> {
    for (const { state } of await this.#runs()) {
      const { where, updatedAt, workflowId } = state;
      if (now - updatedAt < KEPT_MS || this.workerSlots.has(workflowId)) continue;
      await this.leasing.runExclusive(async () => {
        if (await this.#isOver(where.dir))
          for (const folder of [where.record, treesDirOf(where.dir), where.dir]) await remove(folder);
      });
    }
  }

  /**
   * Whether the run has ended and is pushed, or has moved to another worker. This worker is not told when a stopped run
   * moves, so the lease is checked.
   */
  async #isOver(dir: string): Promise<boolean> {
    const [state, held] = await Promise.all([readState(dir), this.leaseOf(dir).held()]);
    if (!state || !held || state.completed) return true;
    if (statusOf(state) === 'cancelled' && held.revision >= state.revision) return true;
    const mirror = await this.mirrorOf(state);
    return mirror !== undefined && this.#isTaken(mirror, state);
  }

  async #moving(): Promise<RunState[]> {
    return (await this.#runs()).flatMap(({ state, isHeld }) =>
      isHeld && state.revision > 0 && shouldMove(state) ? state : [],
    );
  }

  async #runs(): Promise<{ state: RunState; isHeld: boolean }[]> {
    const runs = join(this.home.dir, 'runs');
    const found = [];
    for (const key of (await listFolder(runs)).filter((name) => isPooled(`${name}/id`))) {
      for (const dir of (await listFolder(join(runs, key))).map((id) => join(runs, key, id))) {
        const state = await readState(dir).catch(() => undefined);
        if (state?.where.dir === dir) found.push({ state, isHeld: Boolean(await this.leaseOf(dir).held()) });
      }
    }
    return found;
  }
}
