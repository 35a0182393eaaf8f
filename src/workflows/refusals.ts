// A refusal as the failure of an Update, from which the command makes its error.
import { ApplicationFailure } from '@temporalio/workflow';
import { FAILURES } from '../run/protocol.js';
import { refusalOf } from './rules.js';

export const refusal = (message: string, next?: string): ApplicationFailure =>
  ApplicationFailure.nonRetryable(message, FAILURES.refused, next);

export const unsigned = (): ApplicationFailure =>
  refusal(
    "The request is not signed by the run's owner, nor with the worker's key.",
    'Send it with storyrun. From another machine, both need the same pool.key.',
  );

export const closing = (): ApplicationFailure =>
  ApplicationFailure.nonRetryable('The request is for another execution of the workflow.', FAILURES.closing);

export function check(...request: Parameters<typeof refusalOf>): void {
  const error = refusalOf(...request);
  if (error) throw refusal(error.message, error.next);
}
