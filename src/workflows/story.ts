import { CancellationScope, continueAsNew } from '@temporalio/workflow';
import type { Status } from '../core/run/view.js';
import type { RunInput } from '../core/run/workflow.js';
import { drive } from './drive.js';
import { openMailbox } from './mailbox.js';
import { Steps } from './steps.js';

/**
 * Which step follows which is read in core/run/story-flow.ts. It is kept out of workflow code, so that changing a rule
 * cannot strand a run in flight.
 */
export async function story(input?: RunInput): Promise<Status> {
  const mailbox = openMailbox();
  // Cancelling the workflow cancels the run, which still has jobs to stop and work to save.
  return CancellationScope.nonCancellable(async () => {
    const steps = await Steps.open(mailbox.take());
    return (await drive(steps, mailbox, input)) ?? continueAsNew<typeof story>(input);
  });
}

/** A run that only reads is driven as a story is. It has a name of its own for the Temporal UI. */
export const errand = story;
