import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { messageOf } from '../platform/errors.js';
import { listFolder } from '../platform/files/files.js';
import { unlessDamaged } from '../platform/files/stored.js';
import type { Home } from '../platform/home.js';
import { mergedAmong } from '../run/branch/stacked-base.js';
import { holdsRun, readState } from '../run/folder/store.js';
import { limitOf, spentBy, type Batch, type Limit } from '../run/limits/batch.js';
import { batchIds, batchesDir, readBatch, saveBatch } from '../run/limits/store.js';
import type { QueueDecision } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import { announceDigest } from './announce.js';
import { entryOf, hasEnded, isStuck, queueDecisions, type Entry } from './queue-rules.js';

/** How often the queue is checked again while a story waits. */
const POLL_MS = 10_000;

interface Engine {
  home: Home;
  client: Client;
  /** Signals the run's workflow, and starts one if it has none. */
  syncRun(run: RunState): Promise<void>;
}

/** What the batch's stories have cost on other workers, by id. */
interface RemoteCosts {
  costsOf(state: RunState, batch: Batch): Promise<Map<string, number> | undefined>;
}

const logError = (error: unknown): void => console.error(`The queue of stories: ${messageOf(error)}`);

/** Holds the queue of each project, which is read from its runs' states when it is first needed. */
export class StoryQueues {
  private readonly queues = new Map<string, Promise<StoryQueue>>();

  constructor(private readonly engine: Engine) {}

  of({ workflowId }: RunState): Promise<StoryQueue> {
    const [project = ''] = workflowId.split('/');
    const queue = this.queues.get(project) ?? new StoryQueue(this.engine, project).load();
    this.queues.set(project, queue);
    queue.catch(() => this.queues.delete(project));
    return queue;
  }
}

/**
 * The queue of one project's stories. A waiting run is a workflow that is blocked on a signal. The queue only sends
 * that signal, and the run then asks for the decision under its own lock.
 */
export class StoryQueue {
  private readonly entries = new Map<string, Entry>();
  private readonly batches = new Map<string, Batch>();
  /** The runs that were signalled and have not asked for their decision yet. */
  private readonly signalled = new Set<string>();
  private readonly batchesDir: string;
  private pollTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly project: string,
  ) {
    this.batchesDir = batchesDir(engine.home.dir, project);
  }

  async load(): Promise<StoryQueue> {
    for (const id of await listFolder(this.dirOf(''))) await this.recheck(id);
    await this.endBatches().catch(logError);
    this.signalAffected();
    return this;
  }

  /** Decides what changes for a waiting run. A slot that is granted counts as taken from this moment. */
  async decide(state: RunState): Promise<QueueDecision | undefined> {
    this.signalled.delete(state.id);
    const entry = entryOf(state);
    if (entry.hold?.status !== 'queued' && entry.hold?.until === undefined) return undefined;
    // A damaged batch is ignored here, since `limitFor` reports it before the run spends anything.
    await unlessDamaged(this.batch(state.batch));
    const needs = entry.hold.status === 'queued' ? (state.queueing?.needs ?? []) : [];
    for (const id of needs) await this.recheck(id);
    const stopped = needs.filter((id) => isStuck(this.entries.get(id)?.hold ?? null));
    if (stopped.length > 0) entry.merged = await mergedAmong(state, stopped).catch(() => []);

    this.entries.set(state.id, entry);
    const decision = queueDecisions(this.entries, this.batches, Date.now()).get(state.id);
    if (decision?.type === 'admitted' && entry.queueing)
      this.entries.set(state.id, { ...entry, hold: null, queueing: { ...entry.queueing, hasSlot: true } });
    return decision;
  }

  /** Takes note of a state that has been saved, and signals the runs for which that changes something. */
  async note(state: RunState): Promise<void> {
    const entry = { ...entryOf(state), merged: this.entries.get(state.id)?.merged };
    this.entries.set(state.id, entry);
    this.signalAffected();
    if (entry.completed || isStuck(entry.hold)) await this.endBatches().catch(logError);
  }

  /**
   * Returns the batch's limit that keeps the run from starting a turn now, if any. `pool` knows what other workers have
   * spent.
   */
  async limitFor(state: RunState, pool: RemoteCosts): Promise<Limit | undefined> {
    const batch = await this.batch(state.batch);
    if (!batch) return undefined;
    const elsewhere = state.pool && batch.maxCostUsd ? await pool.costsOf(state, batch) : undefined;
    const spent = spentBy(batch, (id) => Math.max(this.entries.get(id)?.costUsd ?? 0, elsewhere?.get(id) ?? 0));
    return limitOf(batch, spent, Date.now());
  }

  private dirOf(id: string): string {
    return join(this.engine.home.dir, 'runs', this.project, id);
  }

  private async batch(id: string | undefined): Promise<Batch | undefined> {
    const batch = id === undefined ? undefined : (this.batches.get(id) ?? (await readBatch(this.batchesDir, id)));
    if (batch && !this.batches.has(batch.id)) this.batches.set(batch.id, batch);
    return batch && this.batches.get(batch.id);
  }

  /**
   * Brings an entry in line with the disk. A command creates a run before the worker hears of it, and a person may
   * remove one.
   */
  private async recheck(id: string): Promise<void> {
    if (!(await holdsRun(this.dirOf(id)))) return void this.entries.delete(id);
    const state = this.entries.has(id) ? undefined : await readState(this.dirOf(id)).catch(logError);
    if (state && !this.entries.has(id)) this.entries.set(id, entryOf(state));
  }

  private signalAffected(): void {
    for (const id of queueDecisions(this.entries, this.batches, Date.now()).keys()) {
      if (this.signalled.has(id)) continue;
      this.signalled.add(id);
      this.signal(id).catch(logError);
    }
    const isWaiting = ({ hold }: Entry): boolean => hold?.status === 'queued' && !isStuck(hold);
    if (!this.pollTimer && (this.signalled.size > 0 || [...this.entries.values()].some(isWaiting)))
      this.pollTimer = setTimeout(() => void this.poll(), POLL_MS).unref();
  }

  private async signal(id: string): Promise<void> {
    const state = await readState(this.dirOf(id)).catch(logError);
    if (state) return this.engine.syncRun(state);
    this.entries.delete(id);
    this.signalled.delete(id);
    this.signalAffected();
  }

  /**
   * Recovers from a lost signal, or from the removal of a run that held a slot. Only the slots' holders are checked on
   * disk.
   */
  private async poll(): Promise<void> {
    for (const { id, queueing } of this.entries.values()) if (queueing?.hasSlot) await this.recheck(id);
    this.pollTimer = undefined;
    this.signalled.clear();
    this.signalAffected();
  }

  private async endBatches(): Promise<void> {
    for (const id of await batchIds(this.batchesDir)) {
      if (this.batches.get(id)?.endedAt !== undefined) continue;
      // The batch is read again, since an interrupted command takes out the runs that it did not begin.
      const batch = await readBatch(this.batchesDir, id).catch(logError);
      if (batch) this.batches.set(id, batch);
      if (!batch || batch.pool || batch.endedAt !== undefined || !hasEnded(batch, this.entries)) continue;
      batch.endedAt = Date.now();
      await announceDigest(this.engine, this.project, batch);
      await saveBatch(this.batchesDir, batch);
    }
  }
}
