// What Temporal may show of a run. Any client can read that, so it holds no path and nothing that an agent wrote.
import { type Phase, sprintOf } from '../build/state.js';
import { timeLeft } from '../estimates.js';
import { code, inline, paragraphs } from '../report/markdown.js';
import type { StepEvent } from './events.js';
import { needsPerson, nextCommand } from './needs.js';
import type { RunState } from './state.js';
import { adviceFor, costFields, costOf, describeCost, holdOf, stageOf, statusOf } from './status.js';
import type { CostFields, Status } from './status.js';

/** The value of `status ID --json`, less what is private. */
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
    branch: state.kind === 'errand' ? null : state.branch,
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

/** Markdown for the Temporal UI, which shows only the first few paragraphs without scrolling. */
export function detailsOf(state: RunState): string {
  const { id, status, stage, attempt, phase, sprint, branch, resumes_at } = summaryOf(state);
  const hold = holdOf(state);
  const goesOn = resumes_at ? `Goes on at ${resumes_at.replace('T', ' ').slice(0, 19)} UTC. ` : '';
  const wakes = status === 'paused' && !isForSaving(hold?.code) ? ' A `resume` signal wakes it now.' : '';
  const where = { ...state.where, worktree: 'its worktree', record: 'its record' };
  return paragraphs(
    `**${status}**${stage ? ` at ${stage}` : ''}, attempt ${attempt}, cost ${describeCost(costOf(state.turns))}`,
    hold && `Reason: ${code(hold.code)}. ${goesOn}${code(`storyrun status ${id}`)} has the details.`,
    hold && `${inline(adviceFor({ ...state, where }, hold))}${wakes}`,
    branch && `Branch ${code(branch)}`,
    phase && `Phase: ${phase}${sprint ? `, in sprint ${sprint}` : ''}`,
  );
}

/** A pause that saves the person money or capacity. Only their own `resume` may waive it. */
export const isForSaving = (pause: string | undefined): boolean => pause === 'reserve' || pause === 'overage';

/** How a step ended, as its activity's result shows it. */
export function outcomeSummary(event: StepEvent): Record<string, unknown> {
  switch (event.type) {
    case 'turn-ended': {
      const { report, outputs, changes } = event;
      const { verdict, inspection, ruling } = outputs?.kind === 'valid' ? outputs : {};
      const ending = outputs && outputs.kind !== 'valid' ? outputs.kind : report.ending.kind;
      return {
        outcome: verdict?.status ?? ruling?.ruling ?? ending,
        category: verdict?.status === 'failed' ? verdict.category : undefined,
        findings: (inspection ?? verdict)?.findings?.length,
        files_changed: changes.length || undefined,
        cost_usd: report.costUsd,
      };
    }
    case 'gated':
    case 'checked': {
      const { gates } = event.proof;
      const worst = ['red', 'unproven'].find((wanted) => gates.some(({ status }) => status === wanted));
      return { outcome: worst ?? 'green', gates: Object.fromEntries(gates.map(({ gate, status }) => [gate, status])) };
    }
    case 'baselined':
      return { outcome: event.baseline.status };
    case 'prepared':
      return { outcome: event.setup ? 'setup-failed' : 'prepared', base: event.base };
    case 'candidate-made':
      return { outcome: event.type, commit: event.candidate.commit };
    case 'delivered':
    case 'sprint-closed':
      return { outcome: event.type, commit: event.commit };
    case 'held-back':
      return { outcome: event.type, reason: event.code, until: new Date(event.until).toISOString() };
    case 'not-delivered':
      return { outcome: event.type, reason: event.because };
    default:
      return { outcome: event.type };
  }
}
