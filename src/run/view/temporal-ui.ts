import { paragraphs } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { costOf, describeCost } from '../state/cost.js';
import type { StepEvent } from '../state/events.js';
import { isForSaving } from '../state/hold.js';
import type { RunState } from '../state/state.js';
import { holdOf } from '../state/status.js';
import { adviceFor } from './advice.js';
import { summaryOf } from './summary.js';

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
    case 'stage-checked':
      return { outcome: event.failures.length > 0 ? 'red' : 'green' };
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
