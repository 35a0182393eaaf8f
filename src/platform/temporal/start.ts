import type { EngineAccess } from './access.js';

const START_TIMEOUT_MS = 10_000;

/** Starts a workflow that takes no input, unless it is running already. With a `signal`, it also gets that. */
export async function ensureWorkflow(
  { client, home }: EngineAccess,
  type: string,
  { signal, ...named }: { workflowId: string; staticSummary: string; signal: string | false },
): Promise<void> {
  const options = { ...named, taskQueue: home.taskQueue, workflowIdConflictPolicy: 'USE_EXISTING' } as const;
  await client.withDeadline<unknown>(Date.now() + START_TIMEOUT_MS, () =>
    signal ? client.workflow.signalWithStart(type, { ...options, signal }) : client.workflow.start(type, options),
  );
}
