// `pull_request: true`: a run that completes leaves an order, and the `outbound` workflow carries that out.
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { TrackerError } from '../outbound/errors.js';
import { pullRequestPolicy, type Attempt, type Deliverer, type Outcome } from '../outbound/protocol.js';
import { startOutbound } from '../outbound/start.js';
import { UserError, messageOf } from '../platform/errors.js';
import { unlessDamaged } from '../platform/files/stored.js';
import { Unreachable } from '../platform/git/repository/push.js';
import type { Home } from '../platform/home.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { digestOf, oneLine } from '../platform/text.js';
import type { Transition } from '../reporting/log/event-log.js';
import { saveReceipt } from '../run/branch/pull-receipt.js';
import { appendEntries } from '../run/folder/record.js';
import { readEnv, readPlan, readState, workflowIdsIn } from '../run/folder/store.js';
import type { RunState } from '../run/state/state.js';
import { dropPullOrder, hasPullOrder, postPullOrder, readPullOrder } from './pull-files.js';
import { publishPullRequest } from './pull-request.js';

/** One at a time: GitHub asks for that, and a stack shares branches. */
const lock = new Mutex();

/** Before the state that says "completed" is saved, so that no crash comes between the two. */
export async function orderPullRequest({ before, after, plan }: Transition): Promise<void> {
  const isDelivery = after.completed && !before.completed && after.delivered !== before.delivered;
  if (isDelivery && plan.config.pull_request && after.kind !== 'task')
    await postPullOrder(after.where.dir, (await unlessDamaged(readEnv(after.where.dir))) ?? {});
}

/** Once that state is saved. It neither fails nor waits for the server. */
export async function startPullRequest(engine: EngineAccess, { where, workflowId }: RunState): Promise<void> {
  if (await hasPullOrder(where.dir)) startOutbound(engine, { kind: 'pull-request', name: workflowId }).catch(() => {});
}

/** Its next completion leaves a new order. */
const isAtWorkAgain = ({ completed, steps }: RunState): boolean =>
  !completed && steps.every(({ kind }) => kind !== 'deliver' && kind !== 'finish');

export function pullRequestDeliverer(home: Home): Deliverer {
  const runs = join(home.dir, 'runs');
  async function isDue(dir: string): Promise<boolean> {
    const state = (await hasPullOrder(dir)) ? await readState(dir).catch(() => undefined) : undefined;
    return state !== undefined && (state.completed || isAtWorkAgain(state));
  }
  return {
    async pending() {
      const names = [];
      for (const run of await workflowIdsIn(home.dir)) if (await isDue(join(runs, run))) names.push(run);
      return names;
    },
    async policy(run) {
      const state = await readState(join(runs, run));
      const plan = state && (await readPlan(join(runs, run), state.plan));
      return pullRequestPolicy(plan && plan.config.sync_retry_seconds * 1000);
    },
    deliver: (run, attempt) => lock.runExclusive(() => carryOut(join(runs, run), attempt)),
  };
}

const mayPass = (error: unknown): boolean =>
  error instanceof TrackerError ? !error.stuck : error instanceof Unreachable || !(error instanceof UserError);

async function carryOut(dir: string, { isLast, waitMs }: Attempt): Promise<Outcome> {
  const state = await readState(dir);
  if (!state) return { status: 'not-needed' };
  const order = await unlessDamaged(readPullOrder(dir), async ({ message }) => {
    await saveReceipt(state, { problem: `${message} \`storyrun pr ${state.id}\` opens the pull request.` });
    await dropPullOrder(dir);
  });
  if (isAtWorkAgain(state)) await dropPullOrder(dir);
  if (!order || !state.completed) return { status: 'not-needed' };

  const { config } = await readPlan(dir, state.plan);
  const tell = (message: string, tone: 'good' | 'warn'): Promise<void> => {
    const [key, time] = [digestOf(`${order.nonce} ${message}`).slice(0, 16), new Date().toISOString()];
    return appendEntries(state.where.record, [{ format: 1, key, time, event: 'pull-request', message, tone }]);
  };
  let outcome: Outcome = { status: 'delivered' };
  try {
    const { url, action } = await publishPullRequest(state, { config, env: order.env, unasked: true });
    await tell(`Pull request ${action}: ${url}`, 'good');
    await saveReceipt(state, { url });
  } catch (error) {
    const isGivenUp = isLast || !mayPass(error);
    const next = isGivenUp ? `\`storyrun pr ${state.id}\` tries again.` : 'It will be tried again.';
    const problem = `${oneLine(messageOf(error), 800)} ${next}`;
    await tell(`No pull request: ${problem}`, 'warn');
    await saveReceipt(state, { problem });
    const limitMs = ((error instanceof TrackerError && error.until) || 0) - Date.now();
    if (!isGivenUp) return { status: 'later', waitMs: limitMs > waitMs ? limitMs : undefined };
    outcome = { status: 'needs-person' };
  }
  if ((await readPullOrder(dir))?.nonce === order.nonce) await dropPullOrder(dir);
  return outcome;
}
