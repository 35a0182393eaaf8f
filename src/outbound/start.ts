import type { EngineAccess } from '../platform/temporal/access.js';
import { DELIVERIES, LOOK_SIGNAL, OUTBOUND_WORKFLOW, outboundIdOf, type Target } from './protocol.js';

const PATIENCE_MS = 10_000;

/**
 * Starts the workflow that delivers what is on file, unless it runs. For something new, one that runs tries at once.
 * If this fails nothing is lost, since the worker looks through the files too.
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
  await client.withDeadline<unknown>(Date.now() + PATIENCE_MS, () =>
    isNew
      ? client.workflow.signalWithStart(OUTBOUND_WORKFLOW, { ...options, signal: LOOK_SIGNAL })
      : client.workflow.start(OUTBOUND_WORKFLOW, options),
  );
}
