import { workflowUrl } from '../../engine/running.js';
import type { Trouble } from '../handle/diagnose.js';
import type { RunState } from '../state/state.js';
import { statusJsonOf, type StatusJson } from './status-json.js';

export type { StatusJson };

export const statusJson = (
  state: RunState,
  engine: Parameters<typeof workflowUrl>[0] | null,
  trouble?: Trouble,
  inStepMs?: number,
): StatusJson => statusJsonOf(state, workflowUrl(engine, state.workflowId), trouble, inStepMs);
