// What the `outbound` workflow delivers, and how often it tries. Its id says which files to look at, and they say the rest.

export const OUTBOUND_WORKFLOW = 'outbound';
/** There is something new on file, so the wait for the next attempt is cut short. It takes no payload. */
export const LOOK_SIGNAL = 'look';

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

/** With the home's task queue, since a pool's run can have files in more than one home. */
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

/** `firstMs` is `sync_retry_seconds`. */
export function briefsPolicy(firstMs: number = 30_000): RetryPolicy {
  const initialInterval = Math.ceil(firstMs);
  return { initialInterval, backoffCoefficient: 2, maximumInterval: 128 * initialInterval };
}

/** With the default waits, about a day. */
export const pullRequestPolicy = (firstMs?: number): RetryPolicy => ({ ...briefsPolicy(firstMs), maximumAttempts: 30 });

/** About 45 minutes. */
export const NOTICE_POLICY: RetryPolicy = {
  initialInterval: 2000,
  backoffCoefficient: 4,
  maximumInterval: 3600_000,
  maximumAttempts: 7,
};

/** Where an attempt stands in its policy, so that it can tell the person what comes next. */
export interface Attempt {
  isFirst: boolean;
  isLast: boolean;
  /** Until the next, should this one fail. */
  waitMs: number;
}

export const attemptOf = (policy: RetryPolicy, attempt: number): Attempt => ({
  isFirst: attempt === 1,
  isLast: attempt >= (policy.maximumAttempts ?? Infinity),
  waitMs: Math.min(policy.initialInterval * policy.backoffCoefficient ** (attempt - 1), policy.maximumInterval),
});

/** How an attempt went. `waitMs` takes the place of the policy's wait, as after a rate limit. */
export type Outcome = { status: 'delivered' | 'not-needed' | 'needs-person' } | { status: 'later'; waitMs?: number };

/** One kind of delivery. Each function takes the target's name. */
export interface Deliverer {
  /** The names that have something on file. */
  pending(): Promise<string[]>;
  policy(name: string): Promise<RetryPolicy>;
  /** Safe to repeat, and to call while an attempt that Temporal gave up on is still at work. */
  deliver(name: string, attempt: Attempt): Promise<Outcome>;
}
