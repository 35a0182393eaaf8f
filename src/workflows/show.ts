import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import type { Glance } from '../core/pool/glance.js';
import { UNSTARTED } from '../core/pool/unstarted.js';
import { inputOf, type Loaded } from '../core/run/protocol.js';
import type { RunState } from '../core/run/state.js';
import { SEARCH_ATTRIBUTES } from '../core/temporal.js';
import { detailsOf, glanceOf } from './rules.js';

let searchable = '';

export const shownGlance = (): Glance | undefined => workflowInfo().memo?.glance as Glance | undefined;

/** Shows the run where Temporal's UI, its lists and other machines can see it. */
export function show(state: RunState, { searchAttributes, version }: Loaded, glance: Glance = glanceOf(state)): void {
  setCurrentDetails(detailsOf(state));
  upsertMemo({ version, glance: { ...glance, answers: shownGlance()?.answers } });
  const values = { project: inputOf(state).project, status: glance.status, stage: glance.stage ?? 'none' };
  if (!searchAttributes || JSON.stringify(values) === searchable) return;
  searchable = JSON.stringify(values);
  upsertSearchAttributes(
    (['project', 'status', 'stage'] as const).map((name) => ({
      key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[name], 'KEYWORD'),
      value: values[name].slice(0, 255),
    })),
  );
}

/** For a run in the pool while it has no host. */
export function showChange(change: Partial<Glance>): void {
  const glance = { ...UNSTARTED, ...shownGlance(), ...change };
  const { status, reason } = glance;
  setCurrentDetails(`**${status}**${reason ? `\n\n\`${reason.message.replace(/[`\s]+/g, ' ')}\`` : ''}`);
  upsertMemo({ glance });
}
