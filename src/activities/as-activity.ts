import { ApplicationFailure, Context } from '@temporalio/activity';
import { isDiskFull, messageOf } from '../platform/errors.js';
import { DISK_FULL } from '../platform/temporal/names.js';
import { clip } from '../platform/text.js';

const HEARTBEAT_MS = 1000;

export interface Attempt {
  /** How many attempts have failed with an error. Temporal's own count also includes worker restarts and sleeps. */
  faults: number;
}

/**
 * When Temporal gives up on an attempt, the work goes on, and the next attempt joins it. With `outlastsCancellation`, the
 * work ends by itself when its run is stopped, and its outcome is waited for.
 */
export async function asActivity<T>(
  work: (attempt: Attempt) => Promise<T>,
  { outlastsCancellation = false } = {},
): Promise<T> {
  const context = Context.current();
  const attempt = { faults: Number(context.info.heartbeatDetails) || 0 };
  const beat = (): void => context.heartbeat(attempt.faults);
  const heartbeat = setInterval(beat, HEARTBEAT_MS);
  const givenUp = context.cancelled.catch((error: unknown) => {
    if (outlastsCancellation && context.cancellationDetails?.cancelRequested) return new Promise<never>(() => {});
    throw ApplicationFailure.create({ message: messageOf(error), type: 'Interrupted', nextRetryDelay: '200 ms' });
  });
  try {
    return await Promise.race([work(attempt), givenUp]);
  } catch (error) {
    beat();
    if (error instanceof ApplicationFailure) throw error;
    // A failure that is too large is dropped by the server, and the attempt then hangs.
    throw ApplicationFailure.retryable(clip(messageOf(error), 1000), isDiskFull(error) ? DISK_FULL : undefined);
  } finally {
    clearInterval(heartbeat);
  }
}
