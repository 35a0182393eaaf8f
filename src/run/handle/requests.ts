// How a command asks something of a run on this machine, and sees what came of it.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError, messageOf } from '../../platform/errors.js';
import type { Env } from '../../platform/processes/variables.js';
import { say } from '../../platform/terminal/output.js';
import type { Request } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { Link } from './engine-connection.js';
import { readSnapshot } from './snapshot.js';

const POLL_MS = 20;
const PATIENCE_MS = 20_000;
const ANSWER_MS = 60_000;

export async function readLatest({ id, where }: RunState): Promise<RunState> {
  const state = await readSnapshot(where.dir);
  if (state) return state;
  throw new UserError(`The state of ${id} is gone from ${where.dir}.`, {
    next: `\`storyrun run ${id}\` carries on from its branch, if it has one.`,
  });
}

/** Waits a little for the state to be as wanted, and returns the last one that it read. */
export async function waitForState(run: RunState, wanted: (state: RunState) => boolean): Promise<RunState> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    const state = await readLatest(run);
    if (wanted(state) || Date.now() > deadline) return state;
  }
}

/** Makes sure that the run has a workflow, and returns its state once that has begun. */
export async function handOver(link: Link, run: RunState): Promise<RunState> {
  await link.syncRun(run).catch((cause: unknown) => {
    throw new UserError(`The engine could not be reached: ${messageOf(cause)}`, {
      next: `\`storyrun wait ${run.id}\` goes on with the run once the engine is back.`,
      cause,
    });
  });
  const state = await waitForState(run, ({ revision }) => revision > 0);
  if (state.revision === 0) say(`The engine has not begun ${run.id} yet. It will when it can.`, 'yellow');
  return state;
}

/** Returns the state once it reflects the request, or throws the workflow's refusal. Later jobs get `env`. */
export async function send(link: Link, run: RunState, request: Request, env?: Env): Promise<RunState> {
  const [{ maskFor }, { NEVER_MASKED }] = await Promise.all([
    import('../folder/secrets.js'),
    import('../../platform/secrets/mask.js'),
  ]);
  const masked = (await maskFor(run)).value(request, NEVER_MASKED);
  try {
    const [handle, { client }] = await Promise.all([link.handleOf(run), link.open()]);
    await client.withDeadline(Date.now() + ANSWER_MS, () => handle.send(masked, env));
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`The engine did not answer: ${messageOf(cause)}`, {
      next: `\`storyrun status ${run.id}\` shows whether it took the request. If not, give it again.`,
      cause,
    });
  }
  return readLatest(run);
}
