import type { Request } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { RunMemo } from '../view/memo.js';
import type { Reopening, Resumption } from './remote-requests.js';

export type Stop = 'pause' | 'pause-now' | 'cancel';
export type Message = Extract<Request, { type: 'steer' | 'approve' }>;

/**
 * The one way from a command to a run, local or remote. Each request returns once `summary` reflects it, or throws its
 * refusal.
 */
export interface Handle {
  /** What a command on this machine calls the run. */
  readonly name: string;
  readonly summary: RunMemo;
  /** Undefined if only the run's workflow has it. */
  readonly state: RunState | undefined;
  send(request: Message): Promise<void>;
  stop(how: Stop, force?: boolean): Promise<void>;
  /** Returns false if the run was under way already. */
  resume(options: Resumption): Promise<boolean>;
  reopen(reopening: Reopening): Promise<void>;
  json(): object;
  describe(): string;
  close(): Promise<void>;
}
