import type { RunState } from '../../core/run/state.js';
import { statusJsonOf, type StatusJson } from '../../host/runs/status-json.js';
import { workflowUrl } from '../../worker/engine.js';
import type { Trouble } from './health.js';

export type { StatusJson };

export const statusJson = (
  state: RunState,
  engine: Parameters<typeof workflowUrl>[0] | null,
  trouble?: Trouble,
  inStepMs?: number,
): StatusJson => statusJsonOf(state, workflowUrl(engine, state.workflowId), trouble, inStepMs);
