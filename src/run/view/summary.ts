// What Temporal may show of a run. Any client can read that, so it holds no path and nothing that an agent wrote.
import { sprintOf, type Phase } from '../state/build.js';
import { costFields, costOf, type CostFields } from '../state/cost.js';
import { needsPerson, nextCommand } from '../state/needs.js';
import type { RunState } from '../state/state.js';
import { holdOf, stageOf, statusOf, type Status } from '../state/status.js';
import { timeLeft } from './estimates.js';

/**
 * The value of `status ID --json`, less what is private. A field that is added here and in `summaryOf` reaches that
 * command, the `status` query, notices and runs on other machines.
 */
export interface Summary extends CostFields {
  id: string;
  title: string;
  status: Status;
  stage: string | null;
  attempt: number;
  /** For a build. */
  phase?: Phase;
  sprint?: number | null;
  /** Null for a run that only reads. */
  branch: string | null;
  commit: string | null;
  reason: { code: string } | null;
  resumes_at: string | null;
  needs_person: boolean;
  next_command: string;
  /** An estimate of the active time still needed. */
  seconds_left: number | null;
  workflow_id: string;
}

export function summaryOf(state: RunState, inStepMs?: number): Summary {
  const hold = holdOf(state);
  const left = timeLeft(state, inStepMs);
  return {
    id: state.id,
    title: state.title,
    status: statusOf(state),
    stage: stageOf(state),
    attempt: state.attempt,
    ...(state.build && { phase: state.build.phase, sprint: sprintOf(state.build)?.number ?? null }),
    branch: state.kind === 'task' ? null : state.branch,
    commit: state.published,
    reason: hold && { code: hold.code },
    resumes_at: hold?.until ? new Date(hold.until).toISOString() : null,
    needs_person: needsPerson(state),
    next_command: nextCommand(state),
    seconds_left: left === null ? null : Math.round(left / 1000),
    ...costFields(costOf(state.turns)),
    workflow_id: state.workflowId,
  };
}
