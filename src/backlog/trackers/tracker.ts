import type { Brief } from '../brief.js';
import type { Delivery, Ticket } from '../delivery.js';

/** Made for one sweep. Each method throws TrackerError, and none sends a write more than once. */
export interface Tracker {
  /** What the tracker already holds for this brief. `sent` is an earlier write whose outcome is unknown. */
  find(brief: Brief, sent: Delivery['sent']): Promise<Ticket | undefined>;
  /** `write` is never given twice for one brief. */
  create(brief: Brief, write: number): Promise<Ticket>;
  /** Completes a ticket that got halfway. */
  finish?(brief: Brief, ticket: Ticket): Promise<Ticket>;
  /** When the ticket was closed; null if it is open; undefined if there is no news of it. */
  closedAt?(ticket: Ticket, wasOpen: boolean): Promise<number | null | undefined>;
}
