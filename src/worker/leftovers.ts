import { OUTBOUND_WORKFLOW } from '../outbound/protocol.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { SCHEDULED_WORKFLOW } from '../schedules/protocol.js';

/** Workflows that 0.1.0 had. */
const RETIRED = ['sweep', 'pullRequest', 'suiteSlot'];
const TYPES = [...RETIRED, OUTBOUND_WORKFLOW, SCHEDULED_WORKFLOW];

/**
 * Before the worker polls: starts anew each delivery and schedule that an earlier worker began, since its code may have
 * been another. They hold no state, and find their work on file. `keepDelivering` takes up that of the retired ones.
 */
export async function replaceLeftovers(
  { client, home: { taskQueue } }: EngineAccess,
  onError: (what: string, error: unknown) => void,
): Promise<void> {
  async function replace(type: string, workflowId: string): Promise<void> {
    const handle = client.workflow.getHandle(workflowId);
    const { status, staticSummary } = await handle.describe();
    // Lists lag.
    if (status.name !== 'RUNNING') return;
    if (RETIRED.includes(type)) return void (await handle.terminate('This version has no such workflow.'));
    const { events } = await handle.fetchHistory();
    if (!events?.some((event) => event.workflowTaskCompletedEventAttributes)) return;
    await client.workflow.start(type, {
      workflowId,
      taskQueue,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      staticSummary: await staticSummary(),
    });
  }
  const types = TYPES.map((type) => `'${type}'`).join(', ');
  const query = `TaskQueue = '${taskQueue}' AND ExecutionStatus = 'Running' AND WorkflowType IN (${types})`;
  for await (const { type, workflowId } of client.workflow.list({ query }))
    await replace(type, workflowId).catch((error: unknown) => onError(workflowId, error));
}
