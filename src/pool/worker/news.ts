import { clip } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { readEntries } from '../../run/folder/record.js';
import type { RunState } from '../../run/state/state.js';
import { memoOf, type RunMemo } from '../../run/view/memo.js';

const NEWS = 12;

/** A run in the pool has no follower on its own machine, so the end of its log goes along. */
export async function postWithNews(state: RunState, { config }: Plan): Promise<RunMemo> {
  const news = (await readEntries(state.where.record))
    .slice(-NEWS)
    .map(({ key, time, event, message, tone }) => ({ key, time, event, message: clip(message, 300), tone }));
  const seconds = config.max_pause_wait_seconds;
  return { ...memoOf(state), news, patienceMs: seconds === undefined ? undefined : seconds * 1000 };
}
