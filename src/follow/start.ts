import type { EngineAccess } from '../platform/temporal/access.js';
import { ensureWorkflow } from '../platform/temporal/start.js';
import { FOLLOW_WORKFLOW, LOOK_SIGNAL, followIdOf } from './protocol.js';

/**
 * Starts the workflow that follows a project's pull requests, unless it is running. It takes the project's key or a
 * run's workflow id. With `isNew`, a running one
 * looks at once. Nothing is lost if this fails, since the worker also looks for followed stories.
 */
export const startFollower = (engine: EngineAccess, projectOrRun: string, { isNew = true } = {}): Promise<void> =>
  ensureWorkflow(engine, FOLLOW_WORKFLOW, {
    workflowId: followIdOf(projectOrRun.split('/')[0] ?? '', engine.home.taskQueue),
    staticSummary: "Follow the project's pull requests",
    signal: isNew && LOOK_SIGNAL,
  });
