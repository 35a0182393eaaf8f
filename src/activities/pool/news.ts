import type { Plan } from '../../core/plan.js';
import type { RunState } from '../../core/run/state.js';
import { postOf, type Posted } from '../../core/run/summary.js';
import { clip } from '../../core/text.js';
import { readEntries } from '../../host/runs/record.js';

const NEWS = 12;

/** A run in the pool has no follower on its own machine, so the end of its log goes along. */
export async function postWithNews(state: RunState, { config }: Plan): Promise<Posted> {
  const news = (await readEntries(state.where.record))
    .slice(-NEWS)
    .map(({ key, time, event, message, tone }) => ({ key, time, event, message: clip(message, 300), tone }));
  const seconds = config.max_pause_wait_seconds;
  return { ...postOf(state), news, patienceMs: seconds === undefined ? undefined : seconds * 1000 };
}
