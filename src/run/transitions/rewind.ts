import { copyOf } from '../../platform/json.js';
import { isBeside } from '../state/beside.js';
import { forgetConversations } from '../state/conversations.js';
import type { RunState } from '../state/state.js';
import type { Step } from '../state/steps.js';
import { escalate, queueFirst, stepFor } from './schedule.js';

/**
 * The state to go on from when a workflow has been reset to `earlier`, from `latest`. Its steps get new numbers, so they
 * run again and find nothing done. What the later turns cost stays spent, and the branch is where they left it.
 */
export function rewound(earlier: RunState, latest: RunState, canStartJobs: boolean): RunState {
  const state = copyOf(earlier);
  const { counter, published, activeMs, requests } = latest;
  Object.assign(state, { counter, published, activeMs, requests, revision: latest.revision + 1 });
  const { costUsd, meteredUsd } = latest.used;
  Object.assign(state.used, { costUsd, meteredUsd });
  const later = latest.turns.filter(({ step }) => !earlier.turns.some((turn) => turn.step === step));
  state.turns.push(...later.map((turn) => ({ ...turn, accepted: false })));

  forgetConversations(state);
  const renumbered = ({ id, ...work }: Step): Step => stepFor(state, work);
  const groups = [state.steps, ...state.queue].map((group) => group.filter((step) => !isBeside(step)));
  state.queue = groups.filter((group) => group.length > 0).map((group) => group.map(renumbered));
  const beside = state.steps.find(isBeside) ?? state.beside?.next;
  if (beside) queueFirst(state, renumbered(beside));
  state.steps = [];
  if (state.queueing) state.queueing.hasSlot = false;
  if (!canStartJobs && !state.completed) {
    const message = 'The run was reset after it had ended, and no longer has the environment of your shell.';
    escalate(state, 'reset', message);
    Object.assign(state.hold ?? {}, { saved: true });
  }
  return state;
}
