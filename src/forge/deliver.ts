// Opens pull requests for `pull_request: true`. A run that completes writes a request file, and the `outbound` workflow
// acts on it.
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
import { isFollowed, startFollowing, whyNotFollowable } from './following.js';
import { removePendingPull, hasPendingPull, savePendingPull, readPendingPull } from './pending-pull.js';
import { publishPullRequest } from './pull-request.js';

/** Pull requests are published one at a time, since GitHub asks for that and stacked stories share branches. */
const lock = new Mutex();

/** Call this before the completed state is saved, so that a crash between the two cannot lose the pull request. */
export async function queuePullRequest({ before, after, plan }: Transition): Promise<void> {
  const isDelivery = after.completed && !before.completed && after.delivered !== before.delivered;
  // A pull request that is followed is updated by the workflow that follows it.
  if (isDelivery && plan.config.pull_request && after.kind !== 'task' && !isFollowed(after.where.dir))
    await savePendingPull(after.where.dir, (await unlessDamaged(readEnv(after.where.dir))) ?? {});
}

/** Call this after the completed state is saved. It does not wait for the Temporal server, or fail with it. */
export async function startPullRequest(engine: EngineAccess, { where, workflowId }: RunState): Promise<void> {
  if (await hasPendingPull(where.dir))
    startOutbound(engine, { kind: 'pull-request', name: workflowId }).catch(() => {});
}

/** A run that was reopened needs no pull request now, since it writes a new request when it completes again. */
const isAtWorkAgain = ({ completed, steps }: RunState): boolean =>
  !completed && steps.every(({ kind }) => kind !== 'deliver' && kind !== 'finish');

export function pullRequestDeliverer(home: Home): Deliverer {
  const runs = join(home.dir, 'runs');
  async function isDue(dir: string): Promise<boolean> {
    const state = (await hasPendingPull(dir)) ? await readState(dir).catch(() => undefined) : undefined;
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
    deliver: (run, attempt) => lock.runExclusive(() => publishIfRequested(join(runs, run), attempt)),
  };
}

/** `occasion` tells this line from the same one at another time. */
export function logPull({ where }: RunState, occasion: string, message: string, tone: 'good' | 'warn'): Promise<void> {
  const [key, time] = [digestOf(`${occasion} ${message}`).slice(0, 16), new Date().toISOString()];
  return appendEntries(where.record, [{ format: 1, key, time, event: 'pull-request', message, tone }]);
}

const isTemporary = (error: unknown): boolean =>
  error instanceof TrackerError ? !error.stuck : error instanceof Unreachable || !(error instanceof UserError);

async function publishIfRequested(dir: string, { isLast, waitMs }: Attempt): Promise<Outcome> {
  const state = await readState(dir);
  if (!state) return { status: 'not-needed' };
  const request = await unlessDamaged(readPendingPull(dir), async ({ message }) => {
    await saveReceipt(state, { problem: `${message} \`storyrun pr ${state.id}\` opens the pull request.` });
    await removePendingPull(dir);
  });
  if (isAtWorkAgain(state)) await removePendingPull(dir);
  if (!request || !state.completed) return { status: 'not-needed' };

  const { config } = await readPlan(dir, state.plan);
  const log = (message: string, tone: 'good' | 'warn'): Promise<void> => logPull(state, request.nonce, message, tone);
  let outcome: Outcome = { status: 'delivered' };
  try {
    const result = await publishPullRequest(state, { config, env: request.env, unasked: true });
    const { url, action, notes } = result;
    const isWanted = config.pull_request === 'follow' && action !== 'merged' && action !== 'closed';
    const obstacle = isWanted ? whyNotFollowable(state) : undefined;
    await log(`Pull request ${action}: ${url}`, 'good');
    for (const note of [...notes, ...(obstacle ? [obstacle] : [])]) await log(note, 'warn');
    await saveReceipt(state, { url });
    if (isWanted && !obstacle) await startFollowing(state, result, { env: request.env, config });
  } catch (error) {
    const isGivenUp = isLast || !isTemporary(error);
    const next = isGivenUp ? `\`storyrun pr ${state.id}\` tries again.` : 'It will be tried again.';
    const problem = `${oneLine(messageOf(error), 800)} ${next}`;
    await log(`No pull request: ${problem}`, 'warn');
    await saveReceipt(state, { problem });
    const limitMs = ((error instanceof TrackerError && error.until) || 0) - Date.now();
    if (!isGivenUp) return { status: 'later', waitMs: limitMs > waitMs ? limitMs : undefined };
    outcome = { status: 'needs-person' };
  }
  if ((await readPendingPull(dir))?.nonce === request.nonce) await removePendingPull(dir);
  return outcome;
}
