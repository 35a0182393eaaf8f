import { sprintOf, type Phase } from '../../core/build/state.js';
import { existsSync } from 'node:fs';
import { timeLeft } from '../../core/estimates.js';
import { needsPerson, nextCommand } from '../../core/run/needs.js';
import type { RunState } from '../../core/run/state.js';
import { costFields, costOf, holdOf, stageOf, statusOf, type CostFields } from '../../core/run/status.js';
import type { Status } from '../../core/run/view.js';

export interface StatusJson extends CostFields {
  id: string;
  title: string;
  /** The project's folder. */
  project: string;
  status: Status;
  stage: string | null;
  attempt: number;
  /** For a build. */
  phase?: Phase;
  sprint?: number | null;
  /** Null for a run that only reads. */
  branch: string | null;
  commit: string | null;
  worktree: string | null;
  reason: { code: string; message: string } | null;
  resumes_at: string | null;
  needs_person: boolean;
  next_command: string;
  /** An estimate of the active time still needed. */
  seconds_left: number | null;
  workflow_id: string;
  ui_url: string | null;
}

export function statusJsonOf(
  state: RunState,
  uiUrl: string | null,
  trouble?: StatusJson['reason'],
  inStepMs?: number,
): StatusJson {
  const hold = holdOf(state);
  const cost = costOf(state.turns);
  const left = timeLeft(state, inStepMs);
  return {
    id: state.id,
    title: state.title,
    project: state.where.root,
    status: statusOf(state),
    stage: stageOf(state),
    attempt: state.attempt,
    ...(state.build && { phase: state.build.phase, sprint: sprintOf(state.build)?.number ?? null }),
    branch: state.kind === 'errand' ? null : state.branch,
    commit: state.published,
    worktree: existsSync(state.where.worktree) ? state.where.worktree : null,
    reason: hold
      ? { code: hold.code, message: trouble ? `${hold.message} ${trouble.message}` : hold.message }
      : (trouble ?? null),
    resumes_at: hold?.until ? new Date(hold.until).toISOString() : null,
    needs_person: needsPerson(state),
    next_command: trouble?.code === 'engine_down' ? 'storyrun up' : nextCommand(state),
    seconds_left: left === null ? null : Math.round(left / 1000),
    ...costFields(cost),
    workflow_id: state.workflowId,
    ui_url: uiUrl,
  };
}
