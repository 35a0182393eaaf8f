import type { PauseCode } from '../../agents/accounts/capacity.js';
import type { Limit } from '../limits/batch.js';

export type QueueCode = 'slot' | 'dependency' | 'dependency_stopped';
export type EscalationCode =
  | 'red_baseline'
  | 'setup_failed'
  | 'blocked'
  | 'unfinishable'
  | 'dispute'
  | 'max_retries'
  | 'max_reruns'
  | 'max_attempts'
  | 'build_failed'
  | 'scope'
  | 'environment'
  | 'credit'
  | 'login'
  | 'model'
  | 'guard'
  | 'watcher'
  | 'max_run_seconds'
  | 'max_run_cost_usd'
  | 'max_turn_cost_usd'
  | Limit['code']
  | 'dependency_missing'
  | 'dependency_conflict'
  | 'branch_checked_out'
  | 'branch_moved'
  | 'story_changed'
  | 'conflict'
  | 'reset'
  | 'broken';

export interface Hold {
  status: 'queued' | 'paused' | 'waiting' | 'escalated' | 'cancelled';
  code: QueueCode | PauseCode | 'approval' | 'contract' | EscalationCode | 'cancelled';
  message: string;
  /** Evidence, and what the person can do. */
  details?: string[];
  /** YAML to paste into the story. */
  cure?: string;
  /** When the run goes on by itself, in epoch ms. */
  until?: number;
  /** Running jobs are stopped, not awaited. */
  urgent?: boolean;
  /** The work has been saved for this hold. */
  saved?: boolean;
}

/** Whether a pause saves the person money or capacity. Only their own `resume` may waive it. */
export const isForSaving = (pause: string | undefined): boolean => pause === 'reserve' || pause === 'overage';
