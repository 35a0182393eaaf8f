import { Context } from '@temporalio/activity';
import { UserError, messageOf } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { clip } from '../../platform/text.js';
import type { RequestEnvelope, RemoteRequest } from '../../run/handle/remote-requests.js';
import { readKey } from '../../run/handle/shared-key.js';
import { verifySigned } from '../../run/handle/sign.js';

export const refusalMessage = (error: unknown): Promise<string> =>
  error instanceof UserError ? Promise.resolve(clip(messageOf(error), 800)) : Promise.reject(error);

/** Returns the request if it was signed for the very workflow execution that presents it, which prevents replays. */
export async function openRequest(home: Home, signed: unknown): Promise<RemoteRequest> {
  const envelope = verifySigned<RequestEnvelope>(await readKey(home), 'letter', signed);
  if (!envelope) {
    throw new UserError("The request is not signed with the worker's key.", {
      next: 'Give every machine the same pool.key.',
    });
  }
  if (envelope.format !== 1)
    throw new UserError('The request is from a newer storyrun.', { next: 'Upgrade the workers.' });
  const { workflowId, runId } = Context.current().info.workflowExecution ?? {};
  if (envelope.workflowId === workflowId && envelope.execution === runId) return envelope.wish;
  throw new UserError('The request was signed for another execution of a workflow.', { next: 'Send it again.' });
}
