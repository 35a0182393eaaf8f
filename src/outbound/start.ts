import type { EngineAccess } from '../platform/temporal/access.js';
import { DELIVERIES, RETRY_NOW_SIGNAL, OUTBOUND_WORKFLOW, outboundIdOf, type Target } from './protocol.js';

const START_TIMEOUT_MS = 10_000;

/**
 * Starts the workflow that delivers the target's files, unless it is running already. With `isNew`, a running one tries
 * again at once. Nothing is lost if this fails, since the worker also looks for such files.
 */
export async function startOutbound(
  { client, home }: EngineAccess,
  target: Target,
  { isNew = true } = {},
): Promise<void> {
  const options = {
    workflowId: outboundIdOf(target, home.taskQueue),
    taskQueue: home.taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: DELIVERIES[target.kind].summary,
  } as const;
  await client.withDeadline<unknown>(Date.now() + START_TIMEOUT_MS, () =>
    isNew
      ? client.workflow.signalWithStart(OUTBOUND_WORKFLOW, { ...options, signal: RETRY_NOW_SIGNAL })
      : client.workflow.start(OUTBOUND_WORKFLOW, options),
  );
}
