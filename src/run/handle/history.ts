// What can be read from a workflow's history without replaying it.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { parseJson } from '../../platform/json.js';
import { NOT_YET, SIGNALS, type RunInput, type SignalName } from '../protocol.js';

type Execution = Pick<WorkflowExecutionDescription, 'workflowId' | 'runId'>;
type Events = NonNullable<Awaited<ReturnType<ReturnType<Client['workflow']['getHandle']>['fetchHistory']>>['events']>;

/** Temporal's number for a workflow task that failed because the code does not fit the history. */
const NON_DETERMINISTIC = 24;

export const eventsOf = async (client: Client, { workflowId, runId }: Execution): Promise<Events> =>
  (await client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];

/** Temporal writes only the first failure of a workflow task to the history, and counts the rest. */
export async function failingTask(
  client: Client,
  workflow: WorkflowExecutionDescription,
): Promise<Events[number]['workflowTaskFailedEventAttributes']> {
  if ((workflow.raw.pendingWorkflowTask?.attempt ?? 1) < 2) return undefined;
  const last = (await eventsOf(client, workflow)).findLast(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  return last?.workflowTaskFailedEventAttributes;
}

/** Whether the history cannot be replayed, as when the private files that it names are gone. */
export const isHistoryUnusable = async (client: Client, workflow: WorkflowExecutionDescription): Promise<boolean> =>
  (await failingTask(client, workflow))?.cause === NON_DETERMINISTIC;

/** How many of the events the workflow's code has seen. */
export function lastSeenIn(events: Events): number {
  const lastRun = events.findLast((event) => event.workflowTaskCompletedEventAttributes);
  return Number(lastRun?.workflowTaskCompletedEventAttributes?.startedEventId ?? 0);
}

/** Returns the signals that came after the workflow last ran, which would be lost with this execution. */
export async function signalsNotTaken(client: Client, workflow: Execution): Promise<SignalName[]> {
  const events = await eventsOf(client, workflow);
  const seenUpTo = lastSeenIn(events);
  const [input] = seenUpTo ? [] : (events[0]?.workflowExecutionStartedEventAttributes?.input?.payloads ?? []);
  const { signals } = (parseJson(Buffer.from(input?.data ?? []).toString()) ?? {}) as RunInput;
  const later = events
    .slice(seenUpTo)
    .map((event) =>
      event.workflowExecutionCancelRequestedEventAttributes
        ? 'cancel'
        : event.workflowExecutionSignaledEventAttributes?.signalName,
    );
  return [signals, ...later]
    .flat()
    .filter((name): name is SignalName => SIGNALS.includes(name as SignalName))
    .slice(-20);
}

/**
 * These failures only say that a worker went away, that a stage has another turn, or that the pool is to be asked
 * again.
 */
const NO_FAULTS = ['Interrupted', 'InvalidOutputs', 'AgentFailed', NOT_YET];

/**
 * Returns the activities whose last attempt failed with an error. A timeout is none, since the next worker takes over.
 */
export const faultsIn = ({
  pendingActivities,
}: WorkflowExecutionDescription['raw']): NonNullable<typeof pendingActivities> =>
  (pendingActivities ?? []).filter(({ lastFailure }) => {
    const failure = lastFailure?.applicationFailureInfo;
    return failure && !NO_FAULTS.includes(failure.type ?? '');
  });
