// What the `outbound` workflow delivers, and how often it tries. The workflow has no input: its id says which files to
// read.

export const OUTBOUND_WORKFLOW = 'outbound';
/**
 * Says that there is something new to deliver, which cuts short the wait for the next attempt. The name is stored in
 * histories.
 */
export const RETRY_NOW_SIGNAL = 'look';

export const DELIVERIES = {
  briefs: { activity: 'deliverBriefs', summary: 'Deliver briefs to the tracker', name: /^[A-Za-z0-9][\w.-]*$/ },
  notice: { activity: 'sendNotice', summary: 'Send a notice', name: /^[0-9a-f]{24}$/ },
  'pull-request': {
    activity: 'openPullRequest',
    summary: 'Push the branch, and open or update its pull request',
    name: /^[A-Za-z0-9][\w.-]*\/[A-Za-z0-9][\w.-]*$/,
  },
} as const;

export interface Target {
  kind: keyof typeof DELIVERIES;
  /** A project's key, a notice's id, or a run's workflow id. */
  name: string;
}

/** The id includes the home's task queue, since a run in a pool can have files in more than one home. */
export const outboundIdOf = ({ kind, name }: Target, taskQueue: string): string => `${kind}/${name}/${taskQueue}`;

/** Anyone can choose a workflow's id, so it is checked before it becomes a path. */
export function targetOf(workflowId: string): Target | undefined {
  const [, kind, name = ''] = /^(briefs|notice|pull-request)\/(.+)\/[^/]+$/.exec(workflowId) ?? [];
  const target = { kind: kind as Target['kind'], name };
  return kind && DELIVERIES[target.kind].name.test(name) ? target : undefined;
}

/** Temporal's retry policy, in milliseconds. */
export interface RetryPolicy {
  initialInterval: number;
  backoffCoefficient: number;
  maximumInterval: number;
  maximumAttempts?: number;
}

/** `firstMs` is the config's `sync_retry_seconds`, in milliseconds. */
export function briefsPolicy(firstMs: number = 30_000): RetryPolicy {
  const initialInterval = Math.ceil(firstMs);
  return { initialInterval, backoffCoefficient: 2, maximumInterval: 128 * initialInterval };
}

/** With the default waits, it gives up after about a day. */
export const pullRequestPolicy = (firstMs?: number): RetryPolicy => ({ ...briefsPolicy(firstMs), maximumAttempts: 30 });

/** Gives up after about 45 minutes. */
export const NOTICE_POLICY: RetryPolicy = {
  initialInterval: 2000,
  backoffCoefficient: 4,
  maximumInterval: 3600_000,
  maximumAttempts: 7,
};

/** Where an attempt stands in its retry policy, so that it can tell the person what comes next. */
export interface Attempt {
  isFirst: boolean;
  isLast: boolean;
  /** The wait before the next attempt, if this one fails. */
  waitMs: number;
}

export const attemptOf = (policy: RetryPolicy, attempt: number): Attempt => ({
  isFirst: attempt === 1,
  isLast: attempt >= (policy.maximumAttempts ?? Infinity),
  waitMs: Math.min(policy.initialInterval * policy.backoffCoefficient ** (attempt - 1), policy.maximumInterval),
});

/** How an attempt went. `waitMs` replaces the policy's wait, for example after a rate limit. */
export type Outcome = { status: 'delivered' | 'not-needed' | 'needs-person' } | { status: 'later'; waitMs?: number };

/** Carries out one kind of delivery. `name` is always the name of a Target. */
export interface Deliverer {
  /** Returns the names that have something waiting to be delivered. */
  pending(): Promise<string[]>;
  policy(name: string): Promise<RetryPolicy>;
  /** Must be safe to repeat, even while an attempt that Temporal gave up on is still running. */
  deliver(name: string, attempt: Attempt): Promise<Outcome>;
}
