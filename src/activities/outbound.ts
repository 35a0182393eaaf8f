// The activities of the `outbound` workflow. They take nothing from their caller but its id, and tell it only how it went.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { briefsDeliverer } from '../backlog/deliver.js';
import { startFollower } from '../follow/start.js';
import { pullRequestDeliverer } from '../forge/deliver.js';
import { isFollowed } from '../forge/following.js';
import { noticeDeliverer } from '../notifications/deliver.js';
import {
  DELIVERIES,
  attemptOf,
  briefsPolicy,
  targetOf,
  type Deliverer,
  type Outcome,
  type RetryPolicy,
  type Target,
} from '../outbound/protocol.js';
import { startOutbound } from '../outbound/start.js';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { asActivity } from './as-activity.js';
import { startFollowers } from './follow.js';

const LOOK_EVERY_MS = 60_000;

const DELIVERERS: Record<Target['kind'], (home: Home) => Deliverer> = {
  briefs: briefsDeliverer,
  notice: noticeDeliverer,
  'pull-request': pullRequestDeliverer,
};
const KINDS = Object.keys(DELIVERERS) as Target['kind'][];

/** The cause may quote a tracker, a command or a path, so a failure only says where to read it. */
const WHERE_TO_LOOK: Record<Target['kind'], string> = {
  briefs: '`storyrun sync` says why.',
  notice: "The run's log, or else the worker's, says why once it is given up.",
  'pull-request': '`storyrun status ID` says why.',
};

function callersTarget(): Target {
  const target = targetOf(Context.current().info.workflowExecution?.workflowId ?? '');
  if (!target) throw ApplicationFailure.nonRetryable('This id names nothing to deliver.', 'NoSuchDelivery');
  return target;
}

export function outboundActivities(engine: EngineAccess): object {
  const { home } = engine;
  // A file that cannot be read gets the default policy, and the delivery then reports the problem.
  const policyOf = ({ kind, name }: Target): Promise<RetryPolicy> =>
    DELIVERERS[kind](home)
      .policy(name)
      .catch(() => briefsPolicy());

  async function deliver(): Promise<Outcome> {
    const target = callersTarget();
    const { kind, name } = target;
    const attempt = attemptOf(await policyOf(target), Context.current().info.attempt);
    const outcome = await DELIVERERS[kind](home)
      .deliver(name, attempt)
      .catch((error: unknown) => {
        console.error(`Cannot deliver ${kind} ${name}: ${messageOf(error)}`);
        throw ApplicationFailure.retryable("The attempt broke off. The worker's log says why.", 'Fault');
      });
    if (kind === 'pull-request' && isFollowed(join(home.dir, 'runs', name)))
      await startFollower(engine, name).catch(() => {});
    if (outcome.status === 'needs-person')
      throw ApplicationFailure.nonRetryable(
        `Not delivered, and not tried again. ${WHERE_TO_LOOK[kind]}`,
        'NeedsPerson',
      );
    if (outcome.status !== 'later') return outcome;
    const message = `Not delivered yet. ${WHERE_TO_LOOK[kind]}`;
    throw ApplicationFailure.create({ message, type: 'TryLater', category: 'BENIGN', nextRetryDelay: outcome.waitMs });
  }

  // The stack is dropped, since it names the folder that storyrun is installed in.
  const activity = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((error: Error) => Promise.reject(Object.assign(error, { stack: '' })));
  return {
    readRetryPolicy: () => activity(async () => policyOf(callersTarget())),
    ...Object.fromEntries(KINDS.map((kind) => [DELIVERIES[kind].activity, () => activity(() => asActivity(deliver))])),
  };
}

/**
 * Starts a workflow for each stored delivery that has none, since its start may have failed or the database been lost.
 */
export async function keepDelivering(
  engine: EngineAccess,
  stopping: AbortSignal,
  onError: (what: string, error: unknown) => void,
): Promise<void> {
  async function startPending(kind: Target['kind']): Promise<void> {
    for (const name of await DELIVERERS[kind](engine.home).pending())
      await startOutbound(engine, { kind, name }, { isNew: false });
  }
  while (!stopping.aborted) {
    for (const kind of KINDS) await startPending(kind).catch((error: unknown) => onError(`pending ${kind}`, error));
    await startFollowers(engine).catch((error: unknown) => onError('followed pull requests', error));
    await sleep(LOOK_EVERY_MS, undefined, { signal: stopping }).catch(() => {});
  }
}
