import { randomUUID } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { clip } from '../platform/text.js';
import type { RunState } from '../run/state/state.js';
import { Journal, type JournalItem } from '../run/view/journal.js';
import type { LogPage } from './api.js';
import { MOST_LOG_ITEMS } from './limits.js';

const LONGEST_TEXT = 4000;

const shortened = (item: JournalItem): JournalItem => ({
  ...item,
  ...('text' in item && { text: clip(item.text, LONGEST_TEXT) }),
  ...('detail' in item && { detail: clip(item.detail, LONGEST_TEXT) }),
});

/** Caches the end of the log of each run that is being viewed, so that a poll reads only what is new. */
export class Logs {
  private readonly open = new LRUCache<string, LogPage & { journal: Journal; lock: Mutex }>({ max: 8 });

  read(state: RunState, reading: string | null, from: number): Promise<LogPage> {
    const log = this.open.get(state.nonce) ?? {
      reading: randomUUID(),
      from: 0,
      items: [],
      journal: new Journal(() => true),
      lock: new Mutex(),
    };
    this.open.set(state.nonce, log);
    return log.lock.runExclusive(async () => {
      for await (const item of log.journal.read(state)) {
        if (log.items.push(shortened(item)) <= MOST_LOG_ITEMS) continue;
        log.items.shift();
        log.from++;
      }
      const first = reading === log.reading && from > log.from ? from : log.from;
      return { reading: log.reading, from: first, items: log.items.slice(first - log.from) };
    });
  }
}
