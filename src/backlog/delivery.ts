import { TrackerError } from '../outbound/errors.js';
import type { TrackerSettings } from '../project/config/tracker.js';
import type { Brief } from './brief.js';

/** A brief as a tracker holds it. */
export interface Ticket {
  tracker: TrackerSettings['tracker'];
  /** For a person: a path, an address, or what sync_command printed. */
  reference: string | null;
  /** Where it can be looked at again: a Markdown file's absolute path, or an issue's address in the API. */
  address?: string;
  /** Created, but not yet labelled. */
  halfway?: boolean;
}

/** How far the delivery of one brief has got. */
export interface Delivery {
  format: 1;
  /** The number of the last write. */
  tries: number;
  triedAt: number;
  /** The next attempt's time. Any client can have the workflow look sooner, and must not hurry the brief by that. */
  notBefore: number;
  /** Set before a write leaves, and kept until its outcome is known. `write` counts them. */
  sent?: { at: number; write: number };
  halfway?: Ticket;
  problem?: string;
  /** It waits for a person. */
  stuck?: boolean;
}

export interface Receipt extends Ticket {
  format: 1;
  at: number;
}

export interface Closure {
  format: 1;
  by: 'person' | 'tracker';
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

/** When it is next to be tried; null if it needs no delivery or waits for a person. `sync` has each tried once more. */
export function dueAt(item: Item, askedAt: number): number | null {
  const status = statusOfItem(item);
  if (status === 'filed' || status === 'closed') return null;
  const { triedAt, notBefore } = item.delivery ?? NOT_TRIED;
  if (triedAt < askedAt) return 0;
  return status === 'stuck' ? null : notBefore;
}
