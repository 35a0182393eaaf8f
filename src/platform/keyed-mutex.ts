import { Mutex } from 'async-mutex';

/** Runs one piece of work at a time for each key. Work under different keys runs side by side. */
export class KeyedMutex {
  readonly #locks = new Map<string, Mutex>();

  async runExclusive<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lock = this.#locks.get(key) ?? new Mutex();
    this.#locks.set(key, lock);
    try {
      return await lock.runExclusive(work);
    } finally {
      // Idle locks are dropped, so that a worker which runs for months does not collect them.
      if (!lock.isLocked() && this.#locks.get(key) === lock) this.#locks.delete(key);
    }
  }
}
