import type { Plan } from '../../project/plan/plan.js';
import { reclaim } from '../findings/ledger.js';
import { isLimit } from '../limits/batch.js';
import { queuedSteps } from '../state/beside.js';
import type { Control, Request } from '../state/events.js';
import { isForSaving } from '../state/hold.js';
import { nothingUsed, type RunState } from '../state/state.js';
import type { Flow } from './flow.js';
import { doFirst, putOnHold } from './schedule.js';
import { followQueue } from './slots.js';

/** Applies what a person, a signal or the queue asks for. Says whether it applied. */
export function applyControl(state: RunState, event: Control & { at: number }, plan: Plan, flow: Flow): boolean {
  if (state.completed !== (event.type === 'reopen' || event.type === 'refresh')) return false;
  const { hold } = state;
  switch (event.type) {
    case 'start':
      if (state.revision > 0) return false;
      if (state.steps.length + state.queue.length > 0) return false;
      flow.begin(state, plan);
      doFirst(state, { kind: 'prepare' });
      return true;
    case 'refused':
      return false;
    case 'pause': {
      const urgent = event.now && state.steps.length > 0;
      putOnHold(state, { status: 'paused', code: 'paused', message: 'Paused by a person.', urgent });
      return true;
    }
    case 'cancel': {
      const message =
        hold?.status === 'escalated' ? `${hold.message} A person has since cancelled it.` : 'Cancelled by a person.';
      putOnHold(state, { status: 'cancelled', code: 'cancelled', message, urgent: true });
      return true;
    }
    case 'steer':
      state.messages.push({ text: event.text, at: event.at, via: 'steer' });
      return true;
    case 'bind':
      state.batch = event.batch ?? undefined;
      return true;
    case 'admitted':
    case 'kept-waiting':
    case 'over-limit':
      return followQueue(state, event);
    case 'time-up':
    case 'capacity-back':
      if (hold?.until === undefined) return false;
      // The server's clock may run a little ahead of this machine's.
      if (event.type === 'time-up' ? hold.until > event.at + 1000 : hold.code !== 'capacity') return false;
      state.hold = null;
      return true;
    case 'wake':
      if (hold?.status !== 'paused' || isForSaving(hold.code)) return false;
      wake(state);
      return true;
    case 'resume':
      if (event.batch !== undefined) state.batch = event.batch ?? undefined;
      if (!hold) return false;
      resume(state, event, plan, flow);
      return true;
    case 'approve':
      if (hold?.status !== 'waiting') return false;
      state.hold = null;
      flow.approve?.(state, event, plan);
      return true;
    case 'refresh':
    case 'abort-refresh':
    case 'reopen':
      return flow.revisit?.(state, event, plan) ?? false;
  }
}

function wake(state: RunState): void {
  const { status, code, until = 0 } = state.hold ?? {};
  if (isForSaving(code)) state.waivedUntil = until;
  if (status !== 'queued') state.insist = code !== 'paused' && !isLimit(code);
  state.hold = null;
}

function resume(state: RunState, request: Extract<Request, { type: 'resume' }>, plan: Plan, flow: Flow): void {
  const { status, code } = state.hold ?? {};
  wake(state);
  reclaim(state.ledger);
  // A pause that has not taken effect yet is simply withdrawn, since the running step began under the old plan.
  if (state.steps.length > 0) return;

  if (status !== 'paused' && status !== 'queued' && !isLimit(code)) {
    state.used = nothingUsed();
    for (const step of queuedSteps(state)) if (step.kind === 'turn') step.spentUsd = 0;
  }
  if (state.guidance?.uncounted) {
    state.guidance.uncounted = false;
    state.attempt++;
  }
  const replanned = request.plan !== state.plan && !request.onlySpending;
  Object.assign(state, {
    plan: request.plan,
    title: plan.story.story.title,
    allowRed: state.allowRed || Boolean(request.allowRed),
  });

  state.queue = state.queue.filter((group) => !group.some(({ kind }) => kind === 'prepare' || kind === 'baseline'));
  if (state.kind === 'story' && (replanned || code === 'environment')) state.baselined = false;
  flow.resume?.(state, { ...request, replanned }, plan);
  doFirst(state, { kind: 'prepare' });
}
