import { WorkflowNotFoundError, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import type { RunState } from '../../core/run/state.js';
import { DISK_FULL } from '../../core/temporal.js';
import { oneLine } from '../../core/text.js';
import type { Trouble } from './health.js';
import type { Link } from './link.js';

const DEADLINE_MS = 10_000;
const LONGEST_CAUSE = 600;

async function describe(client: Client, workflowId: string): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return await client.workflow.getHandle(workflowId).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** Temporal writes only the first failure of a workflow task to the history, and counts the rest. */
async function failingTask(client: Client, workflow: WorkflowExecutionDescription): Promise<Trouble | undefined> {
  if ((workflow.raw.pendingWorkflowTask?.attempt ?? 1) < 2) return undefined;
  const { events } = await client.workflow.getHandle(workflow.workflowId, workflow.runId).fetchHistory();
  const last = events?.findLast(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const failed = last?.workflowTaskFailedEventAttributes;
  if (!failed) return undefined;
  const cause = oneLine(failed.failure?.message ?? 'Temporal gives no message.', LONGEST_CAUSE);
  const cure =
    'Nothing is lost: terminate the workflow in the Temporal UI, and `storyrun status` starts a new one where the run stands.';
  return { code: 'workflow_task_failing', message: `The run's workflow task keeps failing: ${cause} ${cure}` };
}

/** A timeout is left out: it only says that a worker died, and the next one takes the step up. */
function failingStep({ raw }: WorkflowExecutionDescription): Trouble | undefined {
  const failure = raw.pendingActivities?.find(({ lastFailure }) => lastFailure?.applicationFailureInfo)?.lastFailure;
  if (!failure) return undefined;
  const cause = oneLine(failure.message ?? '', LONGEST_CAUSE);
  return failure.applicationFailureInfo?.type === DISK_FULL
    ? { code: 'disk_full', message: cause }
    : { code: 'step_failing', message: `A step has failed and is being tried again: ${cause}` };
}

/** Starts the run's workflow if the server has none open; else says what keeps it from moving. */
export async function reviveOrExplain(link: Link, state: RunState, pending: boolean): Promise<Trouble | undefined> {
  const { client } = await link.open();
  return client.withDeadline(Date.now() + DEADLINE_MS, async () => {
    const workflow = await describe(client, state.workflowId);
    const isOpen = workflow?.status.name === 'RUNNING';
    if (!isOpen || pending) await link.nudge(state);
    return isOpen ? ((await failingTask(client, workflow)) ?? failingStep(workflow)) : undefined;
  });
}
