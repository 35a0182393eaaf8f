import type { RunState } from '../run/state.js';
import { adviceFor } from '../run/status.js';
import { type LeftOut, isLimit } from './batch.js';
import { isStuck } from './line.js';

export interface Asking {
  /** The story was not named. */
  all?: boolean;
  /** For a command that a schedule gives: when a person last chose these stories, in epoch ms; 0 if nobody did. */
  scheduled?: number;
}

/** Resuming a run grants it new allowances, which is a person's to decide. A batch's limit asks for no decision. */
export function whyLeftAlone(state: RunState, { all, scheduled }: Asking): LeftOut | undefined {
  const { id, hold, updatedAt } = state;
  if (!hold || !isStuck(hold) || hold.status === 'queued' || isLimit(hold.code)) return undefined;
  const isUnseen = scheduled !== undefined && updatedAt > scheduled;
  if (!isUnseen && !(all && hold.status === 'cancelled')) return undefined;
  const next = hold.status === 'escalated' ? `\`storyrun status ${id}\` says why.` : adviceFor(state, hold);
  return { id, code: 'stopped', message: `It is ${hold.status}. ${next}` };
}
