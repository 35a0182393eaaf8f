import type { RemoteRequest, Signed } from '../run/handle/remote-requests.js';
import type { RunInput } from '../run/protocol.js';
import type { RunMemo } from '../run/view/memo.js';

/** The worker that holds a run's lease. */
export interface Host {
  name: string;
  taskQueue: string;
  /** How long it may be silent before another takes over. */
  takeoverMs: number;
  /** For the workflow's memo, as `Loaded` has it. */
  version: string;
}

export interface PooledInput extends RunInput {
  /** For a takeover: the latest revision that the workflow has shown. An older checkpoint is not taken up. */
  revision?: number;
  /** It is being reopened or refreshed, and stays completed if that comes to nothing. */
  wasCompleted?: boolean;
}

/** Why a story cannot start yet. */
export interface Waiting {
  kind: 'waiting';
  code: 'dependency' | 'dependency_conflict' | 'dependency_stopped' | 'scheduled';
  message: string;
  needs: string[];
  /** When to ask again, in epoch ms. */
  until?: number;
}

export type Ending = { kind: 'refused'; message: string } | { kind: 'done'; posted: Partial<RunMemo> };

export const slotQueueOf = (queue: string): string => `${queue}-slots`;

/** Each finds its run by the id of the workflow that calls it. */
export interface PoolActivities {
  /** Checks a letter's signature, for a run that has no host yet. */
  read(letter: Signed): Promise<{ type: RemoteRequest['type'] } | { refusal: string }>;
  /** Fails, and so is retried, for as long as the answer is the one that is `shown`. */
  vet(order: Signed, shown: string | null): Promise<{ kind: 'ready' } | Waiting | Ending>;
  /** Takes a slot and the lease. With no order, it can only take over from a checkpoint. */
  claim(order: Signed | null, revision: number): Promise<{ kind: 'claimed'; host: Host } | Waiting | Ending>;
}
