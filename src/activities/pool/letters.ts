import { Context } from '@temporalio/activity';
import { UserError, messageOf } from '../../core/errors.js';
import { planChanges } from '../../core/plan-changes.js';
import { glanceOf, type Glance } from '../../core/pool/glance.js';
import { sealedIn, type Answer, type Letter, type Wish } from '../../core/pool/letter.js';
import { unseal } from '../../core/pool/seal.js';
import { quoted, suggest } from '../../core/read/problem.js';
import type { Request } from '../../core/run/events.js';
import { holdOf, statusOf } from '../../core/run/status.js';
import { clip } from '../../core/text.js';
import type { Home } from '../../host/home.js';
import { poolEnv, readKey } from '../../host/pool/settings.js';
import { readEntries } from '../../host/runs/record.js';
import { saveEnv, savePlan } from '../../host/runs/store.js';
import type { Run } from '../run.js';
import type { Pool } from './pool.js';

const NEWS = 12;

export const refusalOf = (error: unknown): Promise<string> =>
  error instanceof UserError ? Promise.resolve(clip(messageOf(error), 800)) : Promise.reject(error);

/** The wish in a letter that was signed for the very execution that presents it. */
export async function openLetter(home: Home, sealed: unknown): Promise<Wish> {
  const key = await readKey(home).catch((cause: unknown) => {
    const next = "Copy yours into that machine's home.";
    throw new UserError("The run's machine has no pool.key to check the signature with.", { next, cause });
  });
  const letter = unseal<Letter>(key, 'letter', sealed);
  if (!letter) {
    throw new UserError("The request is not signed with the worker's key.", {
      next: 'Give every machine the same pool.key.',
    });
  }
  if (letter.format !== 1)
    throw new UserError('The request is from a newer storyrun.', { next: 'Upgrade the workers.' });
  const { workflowId, runId } = Context.current().info.workflowExecution ?? {};
  if (letter.workflowId === workflowId && letter.execution === runId) return letter.wish;
  throw new UserError('The request was signed for another execution of a workflow.', { next: 'Send it again.' });
}

/** Does what the letter among a workflow's mail asks, if there is one. */
export async function takeLetter(pool: Pool, run: Run, mail: unknown): Promise<Answer | undefined> {
  const sealed = sealedIn(Array.isArray(mail) ? mail.at(-1) : undefined);
  if (!sealed) return undefined;
  const { id } = sealed;
  const wish = await openLetter(pool.home, sealed).catch(refusalOf);
  if (typeof wish === 'string') return { id, refusal: wish };
  if (run.state.letters?.includes(id)) return { id };
  const request = await requestFor(pool, run, wish).catch(refusalOf);
  // One that is refused is used up too, or it could be sent again at a moment when it fits.
  await run.advance({ ...(typeof request === 'string' ? NOTHING : request), letter: id });
  return typeof request === 'string' ? { id, refusal: request } : { id };
}

/** It applies to no run that has begun. */
const NOTHING: Request = { type: 'start' };

async function requestFor(pool: Pool, run: Run, wish: Wish): Promise<Request> {
  const { state } = run;
  if (state.completed) throw new UserError(`${state.id} is already completed.`);
  if (wish.type === 'approve' && statusOf(state) !== 'waiting')
    throw new UserError(`${state.id} is ${statusOf(state)}, and waits for no approval.`);
  if (wish.type !== 'run' && wish.type !== 'resume') return wish;

  const { stage, allowRed, skip } = wish;
  if (!holdOf(state) && stage !== undefined)
    throw new UserError(`${state.id} is running, so it cannot enter at another stage.`, { next: 'Pause it first.' });
  if (!state.hold) return NOTHING;
  if (state.hold.status === 'waiting') throw new UserError(`${state.id} waits for an approval.`);
  if (state.hold.code === 'build_failed') throw new UserError(`${state.id} has no sprint left to try.`);
  if (skip && state.build?.phase !== 'exhausted')
    throw new UserError(`${state.id} has no sprint that is out of attempts.`, { next: 'Leave --skip out.' });

  const old = await run.plan();
  const mirror = await pool.mirrorOf(state);
  await mirror?.fetch();
  const plan =
    mirror && wish.type === 'run' ? await mirror.planFor({ ...wish.order, pipeline: old.chosenPipeline }) : old;
  const stages = state.kind === 'story' ? plan.pipeline.stages.map(({ name }) => name) : [];
  if (stage !== undefined && !stages.includes(stage))
    throw new UserError(`${state.id} has no stage ${quoted(stage)} to enter at.`, { next: suggest(stage, stages) });
  if (mirror) await saveEnv(run.dir, await poolEnv(pool.home));
  const digest = plan === old ? state.plan : await savePlan(run.dir, plan);
  return { type: 'resume', plan: digest, ...planChanges(old, plan), stage, allowRed, skip };
}

/** A run in the pool has no follower on its own machine, so the end of its log goes along. */
export async function glanceAt(run: Run): Promise<Glance> {
  const { state } = run;
  if (!state.pool) return glanceOf(state);
  const news = (await readEntries(state.where.record))
    .slice(-NEWS)
    .map(({ key, time, event, message, tone }) => ({ key, time, event, message: clip(message, 300), tone }));
  const seconds = (await run.plan()).config.max_pause_wait_seconds;
  return { ...glanceOf(state), news, patienceMs: seconds === undefined ? undefined : seconds * 1000 };
}
