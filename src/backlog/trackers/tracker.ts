import type { Pace } from '../../forge/forge.js';
import type { Env } from '../../platform/processes/variables.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import type { Brief } from '../brief.js';
import type { Delivery, Ticket } from '../delivery.js';

/**
 * Where briefs are delivered. One is opened for each sweep. Every method throws TrackerError, and none may retry a
 * write.
 */
export interface Tracker {
  /** Returns what the tracker already holds for this brief. `sent` is an earlier write whose outcome is unknown. */
  find(brief: Brief, sent: Delivery['sent']): Promise<Ticket | undefined>;
  /** `write` numbers the attempts for one brief, and never repeats. */
  create(brief: Brief, write: number): Promise<Ticket>;
  /** Completes a ticket that is marked as `halfway`. */
  finish?(brief: Brief, ticket: Ticket): Promise<Ticket>;
  /** Closes the ticket unless it is closed already. Returns false if this tracker cannot reach it. */
  close?(ticket: Ticket): Promise<boolean>;
  /** Returns when the ticket was closed, null if it is open, or undefined if nothing new is known. */
  closedAt?(ticket: Ticket, wasOpen: boolean): Promise<number | null | undefined>;
}

/** What it takes to open a tracker. */
export interface TrackerAccess {
  settings: TrackerSettings;
  env: Env;
  /** The project's outbox folder. */
  outbox: string;
  pace?: Pace;
}
