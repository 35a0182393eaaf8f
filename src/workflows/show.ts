import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import type { Glance } from '../core/pool/glance.js';
import type { RunView } from '../core/run/view.js';
import { SEARCH_ATTRIBUTES } from '../core/temporal.js';

export const shownGlance = (): Glance | undefined => workflowInfo().memo?.glance as Glance | undefined;

/** Mirrors the run where Temporal's UI, its lists and other machines can see it. */
export function show(
  { details, project, status, stage, attempt, plan, glance }: RunView,
  searchAttributes: boolean,
): void {
  setCurrentDetails(details);
  const memo = { project, status, stage: stage ?? 'none', attempt, plan };
  const shown = workflowInfo().memo ?? {};
  // Only a run that another machine follows or writes to is worth an event for every change.
  const isNews = (glance?.host || glance?.answers) && JSON.stringify(glance) !== JSON.stringify(shown.glance);
  if (!isNews && Object.entries(memo).every(([key, value]) => shown[key] === value)) return;
  upsertMemo({ ...memo, glance });
  if (!searchAttributes) return;
  upsertSearchAttributes(
    (['project', 'status', 'stage'] as const).map((name) => ({
      key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[name], 'KEYWORD'),
      value: memo[name].slice(0, 255),
    })),
  );
}

/** For a run in the pool while it has no host. */
export function showGlance(glance: Glance, searchAttributes: boolean): void {
  const { status, reason } = glance;
  setCurrentDetails(`**${status}**${reason ? `\n\n\`${reason.message.replace(/[`\s]+/g, ' ')}\`` : ''}`);
  upsertMemo({ status, glance });
  if (searchAttributes)
    upsertSearchAttributes([{ key: defineSearchAttributeKey(SEARCH_ATTRIBUTES.status, 'KEYWORD'), value: status }]);
}
