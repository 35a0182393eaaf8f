import { existsSync } from 'node:fs';
import { workflowUrl } from '../../engine/running.js';
import type { Trouble } from '../handle/diagnose.js';
import type { RunState } from '../state/state.js';
import { holdOf } from '../state/status.js';
import { summaryOf, type Summary } from './summary.js';

export interface StatusJson extends Summary {
  /** The project's folder. */
  project: string;
  worktree: string | null;
  reason: { code: string; message: string } | null;
  ui_url: string | null;
}

export function statusJsonOf(
  state: RunState,
  uiUrl: string | null,
  trouble?: StatusJson['reason'],
  inStepMs?: number,
): StatusJson {
  const hold = holdOf(state);
  return {
    ...summaryOf(state, inStepMs),
    project: state.where.root,
    worktree: existsSync(state.where.worktree) ? state.where.worktree : null,
    reason: hold
      ? { code: hold.code, message: trouble ? `${hold.message} ${trouble.message}` : hold.message }
      : (trouble ?? null),
    ...(trouble?.code === 'engine_down' && { needs_person: true, next_command: 'storyrun up' }),
    ui_url: uiUrl,
  };
}

export const statusJson = (
  state: RunState,
  engine: Parameters<typeof workflowUrl>[0] | null,
  trouble?: Trouble,
  inStepMs?: number,
): StatusJson => statusJsonOf(state, workflowUrl(engine, state.workflowId), trouble, inStepMs);
