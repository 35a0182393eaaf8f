import type { RemoteRequest, Signed } from '../run/handle/remote-requests.js';
import type { RunInput } from '../run/protocol.js';
import type { RunMemo } from '../run/view/memo.js';

/** The worker that holds a run's lease. */
export interface Host {
  name: string;
  taskQueue: string;
  /** How long it may be silent before another takes over. */
  takeoverMs: number;
  /** The version for the workflow's memo, as in `Loaded`. */
  version: string;
}

export interface PooledInput extends RunInput {
  /** For a takeover: the latest revision that the workflow has shown. An older checkpoint is refused. */
  revision?: number;
  /** The run is being reopened or refreshed, and stays completed if that request is refused. */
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

/** Each activity finds its run by the id of the workflow that calls it. */
export interface PoolActivities {
  /** Checks a request's signature, for a run that has no worker yet. */
  read(request: Signed): Promise<{ type: RemoteRequest['type'] } | { refusal: string }>;
  /**
   * Says whether the story can start. It fails, and so is retried, while the answer is still the one that is `shown`.
   */
  vet(request: Signed, shown: string | null): Promise<{ kind: 'ready' } | Waiting | Ending>;
  /** Takes a worker slot and the lease. With no request, it can only take over from a checkpoint. */
  claim(request: Signed | null, revision: number): Promise<{ kind: 'claimed'; host: Host } | Waiting | Ending>;
}
