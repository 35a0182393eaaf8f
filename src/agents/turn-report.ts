import type { AgentConfig } from '../project/config/schema.js';
import type { Tokens } from './accounts/tokens.js';

/** How the guard begins a refusal, which tells it from the CLI's own. */
export const GUARD_REFUSAL = "Refused by storyrun's guard";

/** What an agent did, in our own words. No code outside a driver knows a vendor's format. */
export type AgentEvent =
  | { kind: 'said'; text: string }
  | { kind: 'action'; tool: string; detail: string }
  /** Each action gets one, in the same order: the watcher pairs them so. */
  | { kind: 'result'; text: string; failed: boolean }
  /** A note from the CLI itself: a retry, an error, or a denial, which starts with `Refused: `. */
  | { kind: 'notice'; text: string };

export type TurnEnding =
  | { kind: 'finished' }
  /** The account is out. `resetsAt` is in epoch ms; null when it is unknown, or the network is gone. */
  | { kind: 'no-capacity'; resetsAt: number | null; message: string }
  /** A throttle or an overload: over in moments. */
  | { kind: 'throttled'; message: string }
  | { kind: 'needs-person'; code: 'credit' | 'login' | 'model' | 'guard' | 'watcher'; message: string }
  /** The CLI stopped itself at the dollar cap that it was handed. */
  | { kind: 'over-budget' }
  /** The conversation to resume does not exist. */
  | { kind: 'conversation-gone' }
  /** The process died, or a limit ended it. `resumable`: its conversation is worth continuing. */
  | { kind: 'failed'; message: string; resumable: boolean }
  /** The engine stopped it, or the machine went down. Nobody's fault. */
  | { kind: 'interrupted'; lost: boolean };

/** The account's use, as the CLI last reported it. */
export interface Usage {
  windows: { name: string; used: number; resetsAt: number }[];
  overage: boolean;
}

/** The agent that took a turn. `model` is null when the CLI chose it. */
export interface Taker {
  driver: AgentConfig['driver'];
  model: string | null;
  fallback: boolean;
}

export interface TurnReport {
  ending: TurnEnding;
  /** The conversation that a later turn can resume; null when the driver has none. */
  conversation: string | null;
  /** Dollars spent and not yet counted by an earlier turn of this conversation; null when unknown. */
  costUsd: number | null;
  /** `costUsd` was worked out from the tokens. */
  estimated?: boolean;
  /** A subscription paid for it, and not as overage. */
  subscription?: boolean;
  /** The calls that the CLI denied although the guard had let them pass. */
  denied?: string[];
  /** This turn's own; absent when unknown. */
  tokens?: Tokens;
  usage: Usage | null;
}
