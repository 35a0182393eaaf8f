import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTES } from '../platform/temporal/names.js';
import { withAnswer, type Answer } from '../run/handle/remote-requests.js';
import { inputOf, type Loaded } from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';
import type { RunMemo } from '../run/view/memo.js';
import { detailsOf, memoOf, memoIn, changedMemo, emptyMemo } from './rules.js';

let searchable = '';

export const shown = (): RunMemo => memoIn(workflowInfo()) ?? emptyMemo(workflowInfo().workflowId);

/** Shows the run where Temporal's UI, its lists and other machines can see it. */
export function show(state: RunState, { searchAttributes, version }: Loaded, posted: RunMemo = memoOf(state)): void {
  setCurrentDetails(detailsOf(state));
  upsertMemo({ version, summary: { ...posted, answers: shown().answers } });
  const values = { project: inputOf(state).project, status: posted.status, stage: posted.stage ?? 'none' };
  if (!searchAttributes || JSON.stringify(values) === searchable) return;
  searchable = JSON.stringify(values);
  upsertSearchAttributes(
    (['project', 'status', 'stage'] as const).map((name) => ({
      key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[name], 'KEYWORD'),
      value: values[name].slice(0, 255),
    })),
  );
}

/** Puts the answer in the memo, for a request whose sender does not wait on an Update. */
export function showAnswer(answer: Answer): void {
  upsertMemo({ summary: { ...shown(), answers: withAnswer(shown().answers, answer) } });
}

/** Changes what is shown of a run in the pool while it has no worker. */
export function showChange(change: Partial<RunMemo>): void {
  const summary = changedMemo(shown(), { needs: undefined, resumes_at: null, ...change });
  const { status, reason } = summary;
  setCurrentDetails(`**${status}**${reason ? `\n\n\`${reason.message.replace(/[`\s]+/g, ' ')}\`` : ''}`);
  upsertMemo({ summary });
}
