// Makes an event of a request that the workflow has accepted. All that it needs from this machine is read here.
import { ApplicationFailure } from '@temporalio/activity';
import { UserError, messageOf } from '../core/errors.js';
import { planChanges } from '../core/plan-changes.js';
import type { Wish } from '../core/pool/letter.js';
import type { Request } from '../core/run/events.js';
import { FAILURES, type Calls } from '../core/run/protocol.js';
import { clip } from '../core/text.js';
import { poolEnv } from '../host/pool/settings.js';
import { saveEnv, savePlan } from '../host/runs/store.js';
import type { World } from './desk.js';
import type { Run } from './run.js';

export async function readRequest(
  world: World,
  run: Run,
  { state, id, request: asked }: Calls['readRequest'][0],
): Promise<Calls['readRequest'][1]> {
  run.refuseOutdated(state);
  try {
    const isFromElsewhere = asked.type === 'run' || (asked.type === 'resume' && !('plan' in asked));
    const request = isFromElsewhere ? await resumeOf(world, run, asked) : (asked as Request);
    await run.takeUpEnv(id);
    if (!('plan' in request)) return { request: await run.masked(request).catch(() => request) };
    return { request: await run.masked(request, request.plan), plan: await run.plan(request.plan) };
  } catch (error) {
    // Not retried: the person is waiting, and so is every later request.
    const [message, next] = error instanceof UserError ? [error.message, error.next] : [messageOf(error)];
    throw ApplicationFailure.nonRetryable(clip(message, 800), FAILURES.refused, next);
  }
}

/** An order names the story and the config as they are pushed now. Without one, the run keeps its plan. */
async function resumeOf(
  { pool, home }: World,
  run: Run,
  asked: Extract<Wish, { type: 'run' | 'resume' }>,
): Promise<Request> {
  const { stage, allowRed, skip } = asked;
  const old = await run.plan();
  const mirror = run.state.hold ? await pool.mirrorOf(run.state) : undefined;
  await mirror?.fetch();
  const plan =
    mirror && asked.type === 'run' ? await mirror.planFor({ ...asked.order, pipeline: old.chosenPipeline }) : old;
  if (mirror) await saveEnv(run.dir, await poolEnv(home));
  const digest = plan === old ? run.state.plan : await savePlan(run.dir, plan);
  return { type: 'resume', plan: digest, ...planChanges(old, plan), stage, allowRed, skip };
}
