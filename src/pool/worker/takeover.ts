// A pool's run has its workflow on its host's queue. So when the host falls silent, another worker has to move it.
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

/** What changes while a host works. Nothing when the workflow waits for no worker. */
function signOfLife(workflow: WorkflowExecutionDescription): string | undefined {
  const { raw } = workflow;
  const waitsToRetry = (seconds: unknown): boolean => Number(seconds ?? 0) * 1000 > Date.now() - 1000;
  const due = (raw.pendingActivities ?? []).filter((one) => !waitsToRetry(one.nextAttemptScheduleTime?.seconds));
  if (due.length === 0 && !raw.pendingWorkflowTask) return undefined;
  return JSON.stringify([memoIn(workflow)?.revision, due.map((one) => one.lastHeartbeatTime)]);
}

/** The requests that were signed for this execution, and that its successor has to have. Each counts where it first came. */
async function lettersLeft({ client, home }: WorkflowAccess, workflow: Listed): Promise<Map<string, RequestEnvelope>> {
  const [key, events] = await Promise.all([readKey(home), eventsOf(client, workflow)]);
  // A workflow with no host has only kept them. One with a host has applied or refused those that it saw.
  const seenUpTo = hasHost(workflow) ? lastSeenIn(events) : 0;
  const met = new Set(events.map((event) => event.workflowExecutionUpdateCompletedEventAttributes?.meta?.updateId));
  const letters = new Map<string, RequestEnvelope>();
  for (const [at, event] of events.entries()) {
    const [payload] = event.workflowExecutionSignaledEventAttributes?.input?.payloads ?? [];
    const value = parseJson(Buffer.from(payload?.data ?? []).toString()) as { signed?: Signed } | undefined;
    // 0.1.0 sent it bare.
    const sealed = (value?.signed ?? value) as Signed;
    const letter = verifySigned<RequestEnvelope>(key, 'letter', sealed);
    if (letter?.execution !== workflow.runId || met.has(sealed.id)) continue;
    met.add(sealed.id);
    if (at < seenUpTo) continue;
    // A later order to run stands in place of an earlier one, which must not lift a pause.
    if (letter.wish.type === 'run') for (const [id, { wish }] of letters) if (wish.type === 'run') letters.delete(id);
    letters.set(sealed.id, letter);
  }
  return letters;
}

/** Starts the workflow anew on the repository's queue, with the signals and the requests that the old one had not taken. */
async function backToPool(engine: WorkflowAccess, workflow: Listed, queue: string): Promise<void> {
  const { client, home, rules } = engine;
  const { workflowId } = workflow;
  const summary = memoIn(workflow) ?? emptyMemo(workflowId);
  const [letters, signals] = await Promise.all([lettersLeft(engine, workflow), signalsNotTaken(client, workflow)]);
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
  // Then a request to go on may be older than the cancellation, and must not undo it.
  if (signals.includes('cancel')) return;
  const [key, execution] = [await readKey(home), handle.firstExecutionRunId];
  for (const [id, letter] of letters)
    await handle.signal(REQUEST_SIGNAL, { signed: sign(key, 'letter', { ...letter, execution }, id) });
}

export class SilentHosts {
  private quiet = new Map<string, { life: string; since: number }>();

  constructor(private readonly engine: WorkflowAccess) {}

  /** Moves the runs of those that have been silent too long, and gives their ids. `queues` are the served repositories'. */
  async moveRuns(queues: string[], ownLimitMs: number): Promise<string[]> {
    const { client, home } = this.engine;
    // If the cluster does not answer, every host's time starts again.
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

/** After an upgrade, starts each story that waits for a worker anew. */
export async function requeueWaiting(engine: WorkflowAccess, queue: string): Promise<void> {
  const { client, rules } = engine;
  for await (const listed of client.workflow.list({ query: `${OPEN} AND TaskQueue = '${queue}'` })) {
    if (String(listed.memo?.version).startsWith(rules) || hasHost(listed)) continue;
    const workflow = await describeWorkflow(client, listed.workflowId);
    if (workflow?.runId === listed.runId && workflow.status.name === 'RUNNING' && !hasHost(workflow))
      await backToPool(engine, workflow, queue);
  }
}
