import { setTimeout as sleep } from 'node:timers/promises';
import { UserError, messageOf } from '../../core/errors.js';
import type { Request } from '../../core/run/events.js';
import type { RunState } from '../../core/run/state.js';
import type { Env } from '../../host/jobs/job.js';
import { pendingRequests, postRequest, readState } from '../../host/runs/store.js';
import { say } from '../output.js';
import type { Link } from './link.js';
import { shellEnv } from './shell.js';

const POLL_MS = 20;
const PATIENCE_MS = 20_000;

export interface Sighting {
  state: RunState;
  /** Requests wait in the inbox, so the state is about to change. */
  pending: boolean;
}

export async function look({ id, where }: RunState): Promise<Sighting> {
  // In this order: a request's file goes only after the state reflects it.
  const pending = (await pendingRequests(where.dir)).length > 0;
  const state = await readState(where.dir);
  if (state) return { state, pending };
  throw new UserError(`The state of ${id} is gone from ${where.dir}.`, {
    next: `\`storyrun run ${id}\` carries on from its branch, if it has one.`,
  });
}

/** Waits a little for the inbox to be empty and the state to be as wanted, and gives what it last saw. */
export async function lookUntil(run: RunState, wanted: (state: RunState) => boolean = () => true): Promise<Sighting> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const seen = await look(run);
    if ((!seen.pending && wanted(seen.state)) || Date.now() > deadline) return seen;
    await sleep(POLL_MS);
  }
}

/** A command that died between making the state and asking for the start is made good by the next one. */
export async function postStartIfMissing(run: RunState): Promise<void> {
  const { state, pending } = await look(run);
  if (state.revision === 0 && !pending) await postRequest(state.where.dir, { type: 'start' }, shellEnv());
}

export async function post(run: RunState, request: Request, env?: Env): Promise<void> {
  await postStartIfMissing(run);
  await postRequest(run.where.dir, request, env);
}

/** Has the engine take what was posted, so that the next command sees it. */
export async function handOver(link: Link, run: RunState, wanted?: (state: RunState) => boolean): Promise<RunState> {
  await link.nudge(run).catch((cause: unknown) => {
    throw new UserError(`The engine could not be reached: ${messageOf(cause)}`, {
      next: `The request is kept. \`storyrun wait ${run.id}\` hands it over once the engine is back.`,
      cause,
    });
  });
  const { state, pending } = await lookUntil(run, wanted);
  if (pending) say(`The engine has not taken the request for ${run.id} yet. It is kept until it does.`, 'yellow');
  return state;
}
