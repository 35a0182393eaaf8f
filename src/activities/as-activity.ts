import { ApplicationFailure, Context } from '@temporalio/activity';
import { isDiskFull, messageOf } from '../core/errors.js';
import { DISK_FULL } from '../core/temporal.js';
import { clip } from '../core/text.js';

const HEARTBEAT_MS = 1000;

/** When Temporal gives up on an attempt, the work goes on, and the next attempt joins it. */
export async function asActivity<T>(work: () => Promise<T>): Promise<T> {
  const context = Context.current();
  const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await Promise.race([work(), context.cancelled]);
  } catch (error) {
    if (error instanceof ApplicationFailure) throw error;
    // A failure that is too large is dropped by the server, and the attempt then hangs.
    throw ApplicationFailure.retryable(clip(messageOf(error), 1000), isDiskFull(error) ? DISK_FULL : undefined);
  } finally {
    clearInterval(heartbeat);
  }
}
