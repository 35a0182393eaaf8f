// A pool's run has its workflow on its host's queue. So when the host falls silent, another worker has to move it.
import type { WorkflowExecutionDescription, WorkflowExecutionInfo } from '@temporalio/client';
import { parseJson } from '../../core/json.js';
import type { Glance } from '../../core/pool/glance.js';
import type { Letter, Sealed } from '../../core/pool/letter.js';
import { seal, unseal } from '../../core/pool/seal.js';
import { ORDER_SIGNAL, type PooledInput } from '../../core/pool/workflow.js';
import { readKey } from '../../host/pool/settings.js';
import { describeWorkflow, type WorkflowAccess } from '../../host/runs/handle.js';
import { eventsOf, signalsNotTaken } from '../../host/runs/history.js';

type Listed = Omit<WorkflowExecutionInfo, 'raw'>;

const OPEN = "WorkflowId STARTS_WITH 'pool-' AND ExecutionStatus = 'Running'";

const glanceIn = ({ memo }: Listed): Glance | undefined => memo?.glance as Glance | undefined;

/** In 0.1.0 a run that had a host stayed on its repository's queue. */
const hasHost = (workflow: Listed): boolean =>
  workflow.type === 'story' || (!workflow.memo?.version && Boolean(glanceIn(workflow)?.host));

/** What changes while a host works. Nothing when the workflow waits for no worker. */
function signOfLife({ raw, memo }: WorkflowExecutionDescription): string | undefined {
  const waitsToRetry = (seconds: unknown): boolean => Number(seconds ?? 0) * 1000 > Date.now() - 1000;
  const due = (raw.pendingActivities ?? []).filter((one) => !waitsToRetry(one.nextAttemptScheduleTime?.seconds));
  if (due.length === 0 && !raw.pendingWorkflowTask) return undefined;
  return JSON.stringify([(memo?.glance as Glance | undefined)?.revision, due.map((one) => one.lastHeartbeatTime)]);
}

/** Starts the workflow anew on the repository's queue, with the signals that the old one had not taken. */
async function backToPool(
  { client, rules }: WorkflowAccess,
  workflow: Listed,
  queue: string,
  input: Partial<PooledInput>,
): Promise<string> {
  const story = workflow.workflowId.split('/')[1] ?? '';
  const { firstExecutionRunId } = await client.workflow.start('pooled', {
    workflowId: workflow.workflowId,
    taskQueue: queue,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    args: [{ story, ...input, signals: [...(input.signals ?? []), ...(await signalsNotTaken(client, workflow))] }],
    memo: { glance: glanceIn(workflow), version: rules },
    staticSummary: glanceIn(workflow)?.title,
  });
  return firstExecutionRunId;
}

export class SilentHosts {
  private quiet = new Map<string, { sign: string; since: number }>();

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
      const sign = workflow?.runId === listed.runId && workflow.status.name === 'RUNNING' && signOfLife(workflow);
      if (!sign) continue;
      const known = before.get(listed.runId);
      const since = known?.sign === sign ? known.since : performance.now();
      quiet.set(listed.runId, { sign, since });
      if (performance.now() - since < (Number(workflow.memo?.takeoverMs) || ownLimitMs)) continue;
      await backToPool(this.engine, workflow, queue, { revision: glanceIn(workflow)?.revision ?? 0 });
      moved.push(listed.workflowId);
    }
    this.quiet = quiet;
    return moved;
  }
}

/** After an upgrade, starts each story that waits for a worker anew, and signs its requests for the new execution. */
export async function requeueWaiting(engine: WorkflowAccess, queue: string): Promise<void> {
  const { client, home, rules } = engine;
  const key = await readKey(home);
  for await (const listed of client.workflow.list({ query: `${OPEN} AND TaskQueue = '${queue}'` })) {
    if (listed.memo?.version === rules || hasHost(listed)) continue;
    const workflow = await describeWorkflow(client, listed.workflowId);
    if (workflow?.runId !== listed.runId || workflow.status.name !== 'RUNNING') continue;

    const payloads = (await eventsOf(client, workflow)).flatMap(
      (event) =>
        event.workflowExecutionSignaledEventAttributes?.input?.payloads ??
        event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input?.args?.payloads ??
        [],
    );
    const letters = payloads.flatMap(({ data }) => {
      const value = parseJson(Buffer.from(data ?? []).toString()) as { signed?: Sealed } | undefined;
      const sealed = (value?.signed ?? value) as Sealed;
      const letter = unseal<Letter>(key, 'letter', sealed);
      return letter?.execution === workflow.runId ? [{ id: sealed.id, letter }] : [];
    });
    const { status, host, revision = 0 } = glanceIn(workflow) ?? {};
    const input: Partial<PooledInput> = host ? { revision } : { signals: status === 'paused' ? ['pause'] : [] };
    const execution = await backToPool(engine, workflow, queue, input);
    for (const { id, letter } of letters)
      await client.workflow
        .getHandle(workflow.workflowId, execution)
        .signal(ORDER_SIGNAL, seal(key, 'letter', { ...letter, execution }, id));
  }
}
