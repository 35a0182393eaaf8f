import { isLimit, type LeftOut } from '../run/limits/batch.js';
import type { Asking } from '../run/start/options.js';
import type { RunState } from '../run/state/state.js';
import { adviceFor } from '../run/view/advice.js';
import { isStuck } from './queue-rules.js';

/**
 * Says why a stopped run is not resumed along with the others. Resuming grants new allowances, which is for a person to
 * decide. A run that only met its batch's limit needs no such decision.
 */
export function whyLeftAlone(state: RunState, { all, scheduled }: Asking): LeftOut | undefined {
  const { id, hold, updatedAt } = state;
  if (!hold || !isStuck(hold) || hold.status === 'queued' || isLimit(hold.code)) return undefined;
  const isUnseen = scheduled !== undefined && updatedAt > scheduled;
  if (!isUnseen && !(all && hold.status === 'cancelled')) return undefined;
  const next = hold.status === 'escalated' ? `\`storyrun status ${id}\` says why.` : adviceFor(state, hold);
  return { id, code: 'stopped', message: `It is ${hold.status}. ${next}` };
}
