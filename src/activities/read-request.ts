// Turns a request that the workflow has accepted into an event. Whatever it needs from this machine is read here.
import { ApplicationFailure } from '@temporalio/activity';
import { UserError, messageOf } from '../platform/errors.js';
import { clip } from '../platform/text.js';
import { poolEnv } from '../pool/membership.js';
import { planChanges } from '../project/plan/changes.js';
import { refuseNewerBase, refuseReopening, whyNoRefresh } from '../run/branch/refusals.js';
import { saveEnv, savePlan } from '../run/folder/store.js';
import { isLimit } from '../run/limits/batch.js';
import { FAILURES, type AnyRequest, type Calls } from '../run/protocol.js';
import type { Request } from '../run/state/events.js';
import type { Deps } from './host/deps.js';
import type { Run } from './host/run.js';

export async function readRequest(
  deps: Deps,
  run: Run,
  { state, id, request: asked }: Calls['readRequest'][0],
): Promise<Calls['readRequest'][1]> {
  run.refuseOutdated(state);
  try {
    const request = await requestFor(deps, run, asked);
    await run.takeUpEnv(id);
    if (!('plan' in request)) return { request: await run.masked(request).catch(() => request) };
    return { request: await run.masked(request, request.plan), plan: await run.plan(request.plan) };
  } catch (error) {
    if (error instanceof ApplicationFailure) throw error;
    // It is not retried, since the person is waiting, and so is every later request.
    const [message, next] = error instanceof UserError ? [error.message, error.next] : [messageOf(error)];
    throw ApplicationFailure.nonRetryable(clip(message, 800), FAILURES.refused, next);
  }
}

/** A local command has done all this itself. A remote request only names the pushed story and config. */
async function requestFor({ pool, home, queues }: Deps, run: Run, asked: AnyRequest): Promise<Request> {
  const { state } = run;
  if (asked.type === 'bind' && 'limits' in asked)
    return { type: 'bind', batch: await pool.batchFor(state.workflowId, asked.limits) };
  if (!('order' in asked) && (asked.type !== 'resume' || 'plan' in asked)) return asked as Request;

  const [old, mirror] = [await run.plan(), await pool.mirrorOf(state)];
  if ('order' in asked && !mirror) throw new UserError(`${state.id} is not one of this worker's runs in the pool.`);
  await mirror?.fetch();
  if (mirror) await saveEnv(run.dir, await poolEnv(home));
  if (asked.type === 'abort-refresh') return { type: asked.type };

  if (asked.type === 'reopen') await refuseReopening(state);
  else if (asked.type !== 'refresh' && state.hold) await refuseNewerBase(state);
  const how = { isForRefresh: asked.type === 'refresh', isCompleted: state.completed };
  const pushed = mirror && 'order' in asked ? await mirror.planFor(asked.order, old, how) : old;
  // A run that is under way keeps its plan, as after a lost database. Only an edited story is worth a refusal then.
  const plan = asked.type === 'run' && !state.hold && pushed.storyText === old.storyText ? old : pushed;
  const digest = plan === old ? state.plan : await savePlan(run.dir, plan);
  if (asked.type === 'reopen') {
    const { note, stage } = asked;
    return { type: 'reopen', plan: digest, note, stage, rework: planChanges(old, plan).rework };
  }
  if (asked.type !== 'run' && asked.type !== 'resume') {
    const { baseRef } = asked.order;
    const reason = await whyNoRefresh(state, baseRef, plan, old);
    if (reason) throw ApplicationFailure.nonRetryable(reason, FAILURES.refused, '', { isNeedless: true });
    return { type: 'refresh', plan: digest, baseRef };
  }

  const { stage, allowRed, skip } = asked;
  const limits = asked.type === 'run' && asked.limits;
  // A person who resumes a run after its batch has reached a limit wants it to go on all the same.
  const isFreed = state.hold && (isLimit(state.hold.code) || (await (await queues.of(state)).limitFor(state, pool)));
  const batch = limits ? await pool.batchFor(state.workflowId, limits) : isFreed ? null : undefined;
  return { type: 'resume', plan: digest, ...planChanges(old, plan), stage, allowRed, skip, batch };
}
