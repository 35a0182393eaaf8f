import type { AgentConfig } from '../project/config/schema.js';
import type { Tokens } from './accounts/tokens.js';

/** The start of each refusal by the guard. It tells them apart from the CLI's own refusals. */
export const GUARD_REFUSAL = "Refused by storyrun's guard";

/** What an agent did, in a form that is the same for all drivers. Only a driver knows its vendor's format. */
export type AgentEvent =
  | { kind: 'said'; text: string }
  | { kind: 'action'; tool: string; detail: string }
  /** Each action gets one result, in the same order. The watcher relies on that to pair them. */
  | { kind: 'result'; text: string; failed: boolean }
  /** A note from the CLI itself: a retry, an error, or a denial, which starts with `Refused: `. */
  | { kind: 'notice'; text: string };

export type TurnEnding =
  | { kind: 'finished' }
  /** The account has no capacity. `resetsAt` is in epoch ms, or null when it is unknown or the network is down. */
  | { kind: 'no-capacity'; resetsAt: number | null; message: string }
  /** A throttle or an overload, which usually passes quickly. */
  | { kind: 'throttled'; message: string }
  | { kind: 'needs-person'; code: 'credit' | 'login' | 'model' | 'guard' | 'watcher'; message: string }
  /** The CLI stopped itself at the dollar cap that it was handed. */
  | { kind: 'over-budget' }
  /** The conversation to resume does not exist. */
  | { kind: 'conversation-gone' }
  /** The process died, or a time limit ended it. `resumable` says whether its conversation is worth continuing. */
  | { kind: 'failed'; message: string; resumable: boolean }
  /** The engine stopped the turn, or the machine went down. This does not count as a failure of the agent. */
  | { kind: 'interrupted'; lost: boolean };

/** How much of its limits the account has used, as the CLI last reported. `used` is a share from 0 to 1. */
export interface Usage {
  windows: { name: string; used: number; resetsAt: number }[];
  overage: boolean;
}

/** The agent that took a turn. `model` is null when the CLI chose it. */
export interface TurnAgent {
  driver: AgentConfig['driver'];
  /** Which agent it is, where the driver serves several. */
  name?: string;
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
  /** The tokens of this turn alone. Absent when unknown. */
  tokens?: Tokens;
  usage: Usage | null;
}
