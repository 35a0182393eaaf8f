import type { EngineAccess } from '../platform/temporal/access.js';
import { ensureWorkflow } from '../platform/temporal/start.js';
import { DELIVERIES, RETRY_NOW_SIGNAL, OUTBOUND_WORKFLOW, outboundIdOf, type Target } from './protocol.js';

/**
 * Starts the workflow that delivers the target's files, unless it is running already. With `isNew`, a running one tries
 * again at once. Nothing is lost if this fails, since the worker also looks for such files.
 */
export const startOutbound = (engine: EngineAccess, target: Target, { isNew = true } = {}): Promise<void> =>
  ensureWorkflow(engine, OUTBOUND_WORKFLOW, {
    workflowId: outboundIdOf(target, engine.home.taskQueue),
    staticSummary: DELIVERIES[target.kind].summary,
    signal: isNew && RETRY_NOW_SIGNAL,
  });
