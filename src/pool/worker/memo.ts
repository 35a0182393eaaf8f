import { clip } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { readEntries } from '../../run/folder/record.js';
import type { RunState } from '../../run/state/state.js';
import { memoOf, type RunMemo } from '../../run/view/memo.js';

const MOST_EVENTS = 12;

/** A pooled run is followed from another machine, so its memo also carries the last entries of its event log. */
export async function memoWithRecentEvents(state: RunState, { config }: Plan): Promise<RunMemo> {
  const news = (await readEntries(state.where.record))
    .slice(-MOST_EVENTS)
    .map(({ key, time, event, message, tone }) => ({ key, time, event, message: clip(message, 300), tone }));
  const seconds = config.max_pause_wait_seconds;
  return { ...memoOf(state), news, patienceMs: seconds === undefined ? undefined : seconds * 1000 };
}
