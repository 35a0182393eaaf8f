// A pooled run's workflow is on its own worker's task queue. When that worker falls silent, another one has to requeue
// it.
import type { WorkflowExecutionDescription, WorkflowExecutionInfo } from '@temporalio/client';
import { parseJson } from '../../platform/json.js';
import { eventsOf, lastSeenIn, signalsNotTaken } from '../../run/handle/history.js';
import type { RequestEnvelope, Signed } from '../../run/handle/remote-requests.js';
import { readKey } from '../../run/handle/shared-key.js';
import { sign, verifySigned } from '../../run/handle/sign.js';
import { describeWorkflow, type WorkflowAccess } from '../../run/handle/workflow.js';
import { REQUEST_SIGNAL } from '../../run/protocol.js';
import { emptyMemo, memoIn } from '../../run/view/memo.js';
import type { PooledInput } from '../protocol.js';

type Listed = Omit<WorkflowExecutionInfo, 'raw'>;

const OPEN = "WorkflowId STARTS_WITH 'pool-' AND ExecutionStatus = 'Running'";

/** In 0.1.0 a run that had a host stayed on its repository's queue. */
const hasHost = (workflow: Listed): boolean =>
  workflow.type === 'story' || (!workflow.memo?.version && Boolean(memoIn(workflow)?.host));

/**
 * Returns a value that changes while the worker makes progress, or undefined if the workflow is not waiting for a
 * worker.
 */
function signOfLife(workflow: WorkflowExecutionDescription): string | undefined {
  const { raw } = workflow;
  const waitsToRetry = (seconds: unknown): boolean => Number(seconds ?? 0) * 1000 > Date.now() - 1000;
  const due = (raw.pendingActivities ?? []).filter((one) => !waitsToRetry(one.nextAttemptScheduleTime?.seconds));
  if (due.length === 0 && !raw.pendingWorkflowTask) return undefined;
  return JSON.stringify([memoIn(workflow)?.revision, due.map((one) => one.lastHeartbeatTime)]);
}

/**
 * Returns the requests, by id, that were signed for this execution and must be passed on to the next. A request that
 * was sent twice counts at its first position.
 */
async function pendingRequests(
  { client, home }: WorkflowAccess,
  workflow: Listed,
): Promise<Map<string, RequestEnvelope>> {
  const [key, events] = await Promise.all([readKey(home), eventsOf(client, workflow)]);
  // A workflow with no worker has only stored its requests. One with a worker has applied or refused those that it saw.
  const seenUpTo = hasHost(workflow) ? lastSeenIn(events) : 0;
  const met = new Set(events.map((event) => event.workflowExecutionUpdateCompletedEventAttributes?.meta?.updateId));
  const envelopes = new Map<string, RequestEnvelope>();
  for (const [at, event] of events.entries()) {
    const [payload] = event.workflowExecutionSignaledEventAttributes?.input?.payloads ?? [];
    const value = parseJson(Buffer.from(payload?.data ?? []).toString()) as { signed?: Signed } | undefined;
    // 0.1.0 sent the signed request without the wrapping object.
    const signed = (value?.signed ?? value) as Signed;
    const envelope = verifySigned<RequestEnvelope>(key, 'letter', signed);
    if (envelope?.execution !== workflow.runId || met.has(signed.id)) continue;
    met.add(signed.id);
    if (at < seenUpTo) continue;
    // A later request to run replaces an earlier one, which could otherwise lift a pause. `wish` is the signed key for
    // the request.
    if (envelope.wish.type === 'run')
      for (const [id, { wish }] of envelopes) if (wish.type === 'run') envelopes.delete(id);
    envelopes.set(signed.id, envelope);
  }
  return envelopes;
}

/**
 * Restarts the workflow on the repository's queue, with the signals and requests that the old execution had not
 * handled.
 */
async function backToPool(engine: WorkflowAccess, workflow: Listed, queue: string): Promise<void> {
  const { client, home, rules } = engine;
  const { workflowId } = workflow;
  const summary = memoIn(workflow) ?? emptyMemo(workflowId);
  const [envelopes, signals] = await Promise.all([
    pendingRequests(engine, workflow),
    signalsNotTaken(client, workflow),
  ]);
  const input: PooledInput = {
    story: summary.id,
    project: '',
    revision: summary.host ? (summary.revision ?? 0) : undefined,
    signals: !summary.host && summary.status === 'paused' ? ['pause', ...signals] : signals,
  };
  const handle = await client.workflow.start('pooled', {
    workflowId,
    taskQueue: queue,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    args: [input],
    memo: { summary, version: rules },
    staticSummary: summary.title,
  });
  // A request to continue may be older than the cancellation, and must not undo it.
  if (signals.includes('cancel')) return;
  const [key, execution] = [await readKey(home), handle.firstExecutionRunId];
  for (const [id, envelope] of envelopes)
    await handle.signal(REQUEST_SIGNAL, { signed: sign(key, 'letter', { ...envelope, execution }, id) });
}

export class SilentHosts {
  private quiet = new Map<string, { life: string; since: number }>();

  constructor(private readonly engine: WorkflowAccess) {}

  /**
   * Requeues the runs of workers that have been silent too long, and returns their ids. `queues` are those of the
   * repositories served here.
   */
  async moveRuns(queues: string[], ownLimitMs: number): Promise<string[]> {
    const { client, home } = this.engine;
    // If the cluster does not answer, every worker's silence is timed from zero again.
    const before = this.quiet;
    this.quiet = new Map();
    const [quiet, moved]: [typeof before, string[]] = [new Map(), []];
    for await (const listed of client.workflow.list({ query: OPEN })) {
      const queue = String(listed.memo?.poolQueue ?? listed.taskQueue);
      if (!queues.includes(queue) || !hasHost(listed) || listed.taskQueue === home.taskQueue) continue;
      const workflow = await describeWorkflow(client, listed.workflowId);
      const life = workflow?.runId === listed.runId && workflow.status.name === 'RUNNING' && signOfLife(workflow);
      if (!life) continue;
      const known = before.get(listed.runId);
      const since = known?.life === life ? known.since : performance.now();
      quiet.set(listed.runId, { life, since });
      if (performance.now() - since < (Number(workflow.memo?.takeoverMs) || ownLimitMs)) continue;
      await backToPool(this.engine, workflow, queue);
      moved.push(listed.workflowId);
    }
    this.quiet = quiet;
    return moved;
  }
}

/** After an upgrade, restarts the workflow of each story that waits for a worker, so that it runs the new code. */
export async function requeueWaiting(engine: WorkflowAccess, queue: string): Promise<void> {
  const { client, rules } = engine;
  for await (const listed of client.workflow.list({ query: `${OPEN} AND TaskQueue = '${queue}'` })) {
    if (String(listed.memo?.version).startsWith(rules) || hasHost(listed)) continue;
    const workflow = await describeWorkflow(client, listed.workflowId);
    if (workflow?.runId === listed.runId && workflow.status.name === 'RUNNING' && !hasHost(workflow))
      await backToPool(engine, workflow, queue);
  }
}
