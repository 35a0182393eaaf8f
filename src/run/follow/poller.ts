import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { orIfMissing } from '../../platform/files/files.js';
import { readEntries, readLive, type Live, type LogEntry } from '../folder/record.js';
import { readPlan, readState } from '../folder/store.js';
import { readLatest } from '../handle/requests.js';
import type { RunState } from '../state/state.js';
import { isQueued } from '../state/status.js';
import { endsFollowing, lastSignOfLife } from './endings.js';

/**
 * The record is written just after the state. If it is deleted or cannot be written, it is waited for only this long.
 */
const RECORD_LAG_MS = 3000;
/** Runs that stand still are polled in turn, so that following costs the same however many there are. */
const REST_PER_RUN_MS = 30;

/** Polls one run's files for a command that follows it. */
export class RunPoller {
  state: RunState;
  live: Live | undefined;
  done = false;
  signOfLife = Date.now();
  readonly #since: number;
  readonly #wait: boolean;
  readonly #seen = new Set<string>();
  readonly #restMs: number;
  #polledAt = 0;
  #logSize = 0;
  #patience: { plan: string; ms: number } | undefined;

  constructor(state: RunState, options: { since: number; wait: boolean; among: number }) {
    this.#restMs = options.among * REST_PER_RUN_MS;
    this.state = state;
    this.#since = options.since;
    this.#wait = options.wait;
  }

  isDue(): boolean {
    const isStill = this.done || isQueued(this.state);
    return !isStill || Date.now() - this.#polledAt >= this.#restMs;
  }

  /** Looks again, and returns the events that are new. */
  async poll(): Promise<LogEntry[]> {
    this.#polledAt = Date.now();
    const state = await readLatest(this.state);
    this.state = state;
    this.live = await readLive(state.where.record).catch(() => undefined);
    this.signOfLife = lastSignOfLife(state, this.live?.at ?? 0);
    this.done = endsFollowing(state, await this.#patienceMs(), Date.now()) && (await this.#isRecorded());
    return this.#newEntries();
  }

  async #patienceMs(): Promise<number> {
    if (!this.#wait) return -Infinity;
    const { where, plan } = this.state;
    if (this.#patience?.plan !== plan) {
      const frozen = await readPlan(where.dir, plan).catch(() => undefined);
      this.#patience = { plan, ms: (frozen?.config.max_pause_wait_seconds ?? Infinity) * 1000 };
    }
    return this.#patience.ms;
  }

  async #isRecorded(): Promise<boolean> {
    const { where, revision, updatedAt } = this.state;
    if (Date.now() - updatedAt > RECORD_LAG_MS) return true;
    return (await readState(where.record).catch(() => undefined))?.revision === revision;
  }

  async #newEntries(): Promise<LogEntry[]> {
    const { record } = this.state.where;
    const size = (await orIfMissing(stat(join(record, 'events.jsonl')), null))?.size ?? 0;
    if (size === this.#logSize) return [];
    this.#logSize = size;
    const entries = (await readEntries(record)).filter(
      ({ key, time }) => !this.#seen.has(key) && Date.parse(time) >= this.#since,
    );
    for (const { key } of entries) this.#seen.add(key);
    return entries;
  }
}
