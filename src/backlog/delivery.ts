import { TrackerError } from '../outbound/errors.js';
import type { TrackerSettings } from '../project/config/tracker.js';
import type { Brief } from './brief.js';

/** What a tracker made of a brief: a file, an issue, or whatever `sync_command` created. */
export interface Ticket {
  tracker: TrackerSettings['tracker'];
  /** What to show a person: a path, a URL, or what `sync_command` printed. */
  reference: string | null;
  /** Where to look it up again: a Markdown file's absolute path, or an issue's address in the forge's API. */
  address?: string;
  /** True if the issue was created but still lacks its labels. */
  halfway?: boolean;
}

/** How far the delivery of one brief has got. */
export interface Delivery {
  format: 1;
  /** How many writes have been sent to the tracker. */
  tries: number;
  triedAt: number;
  /**
   * The time of the next attempt. It is kept here, since any Temporal client can wake the workflow sooner and must not
   * hurry the brief that way.
   */
  notBefore: number;
  /** Set before a write is sent, and kept until its outcome is known. `write` is that write's number. */
  sent?: { at: number; write: number };
  halfway?: Ticket;
  problem?: string;
  /** True if it is not tried again until a person acts. */
  stuck?: boolean;
}

export interface Receipt extends Ticket {
  format: 1;
  at: number;
}

export interface Closure {
  format: 1;
  /** `story` means that its story was merged, and the tracker has not been told yet. */
  by: 'person' | 'tracker' | 'story';
  at: number;
}

/** All that the outbox knows of one brief. */
export interface Item {
  brief: Brief;
  delivery?: Delivery;
  receipt?: Receipt;
  closure?: Closure;
}

export type ItemStatus = 'pending' | 'stuck' | 'filed' | 'closed';

export function statusOfItem({ delivery, receipt, closure }: Item): ItemStatus {
  if (closure) return 'closed';
  return receipt ? 'filed' : delivery?.stuck ? 'stuck' : 'pending';
}

export const NOT_TRIED: Delivery = { format: 1, tries: 0, triedAt: 0, notBefore: 0 };

export function afterFailure(delivery: Delivery, error: TrackerError, now: number, waitMs: number): Delivery {
  const notBefore = Math.max(now + waitMs, error.until ?? 0);
  return { ...delivery, triedAt: now, notBefore, problem: error.message, stuck: error.stuck };
}

/**
 * Returns when a brief is next to be tried, or null if it needs no delivery or waits for a person. After `sync`, at
 * `askedAt`, each undelivered brief is due once more.
 */
export function dueAt(item: Item, askedAt: number): number | null {
  const status = statusOfItem(item);
  if (status === 'filed' || status === 'closed') return null;
  const { triedAt, notBefore } = item.delivery ?? NOT_TRIED;
  if (triedAt < askedAt) return 0;
  return status === 'stuck' ? null : notBefore;
}
