import { FOLLOW_WORKFLOW } from '../follow/protocol.js';
import { OUTBOUND_WORKFLOW } from '../outbound/protocol.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { SCHEDULED_WORKFLOW } from '../schedules/protocol.js';

/** Workflows that 0.1.0 had. */
const RETIRED = ['sweep', 'pullRequest', 'suiteSlot'];
const TYPES = [...RETIRED, OUTBOUND_WORKFLOW, SCHEDULED_WORKFLOW, FOLLOW_WORKFLOW];

/**
 * Runs before the worker polls. It restarts each delivery, schedule and follower that an earlier worker began, whose code may
 * have been different. They hold no state, and find their work in files. `keepDelivering` takes over the work of the
 * retired ones.
 */
export async function replaceLeftovers(
  { client, home: { taskQueue } }: EngineAccess,
  onError: (what: string, error: unknown) => void,
): Promise<void> {
  async function replace(type: string, workflowId: string): Promise<void> {
    const handle = client.workflow.getHandle(workflowId);
    const { status, staticSummary } = await handle.describe();
    // Temporal's lists lag, so the workflow may have ended.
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
