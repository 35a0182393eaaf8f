import type { EngineAccess } from '../platform/temporal/access.js';
import { FOLLOW_WORKFLOW, LOOK_SIGNAL, followIdOf } from './protocol.js';

const START_TIMEOUT_MS = 10_000;

/**
 * Starts the workflow that follows a project's pull requests, unless it is running. It takes the project's key or a
 * run's workflow id. With `isNew`, a running one
 * looks at once. Nothing is lost if this fails, since the worker also looks for followed stories.
 */
export async function startFollower(
  { client, home }: EngineAccess,
  projectOrRun: string,
  { isNew = true } = {},
): Promise<void> {
  const options = {
    workflowId: followIdOf(projectOrRun.split('/')[0] ?? '', home.taskQueue),
    taskQueue: home.taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: "Follow the project's pull requests",
  } as const;
  await client.withDeadline<unknown>(Date.now() + START_TIMEOUT_MS, () =>
    isNew
      ? client.workflow.signalWithStart(FOLLOW_WORKFLOW, { ...options, signal: LOOK_SIGNAL })
      : client.workflow.start(FOLLOW_WORKFLOW, options),
  );
}
