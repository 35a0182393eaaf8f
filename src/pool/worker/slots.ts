import { setTimeout as sleep } from 'node:timers/promises';
import type { RunState } from '../../run/state/state.js';
import { mayBeStopped, shouldMove } from '../../run/state/status.js';

/** A run gives up its slot when its workflow asks for nothing for this long, as happens when it was terminated. */
const GRACE_MS = 60_000;
const POLL_MS = 200;

/**
 * Tracks which pooled runs use this worker's slots. A run that waits for capacity keeps its slot, so that a worker
 * whose account has reached its limit takes no more runs.
 */
export class WorkerSlots {
  size = 0;
  readonly #until = new Map<string, number>();
  readonly #working = new Map<string, number>();
  #waiting = 0;

  /** Whether a new run may be claimed. Runs that this worker already holds get a free slot first. */
  hasRoom(): boolean {
    return this.#taken() + this.#waiting < this.size;
  }

  has(id: string): boolean {
    return this.isWorking(id) || (this.#until.get(id) ?? 0) > Date.now();
  }

  isWorking(id: string): boolean {
    return this.#working.has(id);
  }

  take(id: string, from: number = Date.now()): void {
    this.#until.set(id, Math.max(from, Date.now()) + GRACE_MS);
  }

  free(id: string): void {
    this.#until.delete(id);
  }

  /** Keeps the run's slot if it will continue without a person, and frees it otherwise. */
  note(state: RunState): void {
    if (!shouldMove(state)) this.free(state.workflowId);
    else if (this.#until.has(state.workflowId)) this.take(state.workflowId, state.hold?.until);
  }

  /**
   * Runs a step in the run's slot. A run that a person has resumed waits for a slot, unless it is only being stopped.
   */
  async during<T>(run: { state: RunState }, work: () => Promise<T>): Promise<T> {
    if (!run.state.pool) return work();
    const id = run.state.workflowId;
    const needsSlot = (): boolean => !run.state.hold?.urgent && run.state.steps.some(mayBeStopped);
    this.#waiting++;
    while (!this.has(id) && needsSlot() && this.#taken() >= this.size) await sleep(POLL_MS);
    this.#waiting--;
    this.take(id);
    this.#working.set(id, (this.#working.get(id) ?? 0) + 1);
    try {
      return await work();
    } finally {
      const left = (this.#working.get(id) ?? 1) - 1;
      if (left > 0) this.#working.set(id, left);
      else this.#working.delete(id);
      this.note(run.state);
    }
  }

  #taken(): number {
    return [...new Set([...this.#until.keys(), ...this.#working.keys()])].filter((id) => this.has(id)).length;
  }
}
