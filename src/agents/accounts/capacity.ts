import type { Config } from '../../project/config/schema.js';
import type { TurnEnding, Usage } from '../turn-report.js';

/** What this engine knows about one account's capacity. All runs that use the account share this stored record. */
export interface AccountState {
  format: 1;
  /** The name of the account's driver, for display. */
  driver?: string;
  /** Set while the account has no capacity. `misses` counts the tries in a row that were given no usable reset time. */
  out: { since?: number; until: number; misses: number; message: string } | null;
  usage: (Usage & { at: number }) | null;
  /** The ids of the workflows to wake if capacity comes back early. */
  waiting: string[];
}

export const unknownAccount = (): AccountState => ({ format: 1, out: null, usage: null, waiting: [] });

/**
 * A pause before a turn. With `isCertain`, nothing can change before `until`. Otherwise `until` is only the time of the
 * next try.
 */
export interface Wait {
  kind: 'wait';
  code: PauseCode;
  message: string;
  since: number;
  until: number;
  isCertain: boolean;
}

export type Admission =
  | { kind: 'go' }
  /** Capacity may be back. One turn goes ahead to find out, while the others wait for its result. */
  | { kind: 'probe' }
  | Wait;

interface Caller {
  now: number;
  insist: boolean;
  waivedUntil: number;
}

export function admit({ out, usage }: AccountState, { now, insist, waivedUntil }: Caller, config: Config): Admission {
  if (out && now < out.until && !insist) {
    const { since = now, until, misses, message } = out;
    return { kind: 'wait', code: 'capacity', message, since, until, isCertain: misses === 0 };
  }
  const saving = usage && now >= waivedUntil ? reasonToPause(usage, now, config) : undefined;
  return saving ?? { kind: out ? 'probe' : 'go' };
}

function reasonToPause(usage: Usage & { at: number }, now: number, config: Config): Admission | undefined {
  if (usage.overage && !config.allow_overage) {
    const spent = usage.windows.filter(({ used }) => used >= 1).map(({ resetsAt }) => resetsAt);
    const until = spent.length > 0 ? Math.max(...spent) : usage.at + longestProbeMs(config);
    const message = 'The account has begun to use paid overage, and allow_overage is off.';
    if (until > now) return { kind: 'wait', code: 'overage', message, since: usage.at, until, isCertain: true };
  }
  const reserve = config.capacity_reserve ?? Infinity;
  const [window] = usage.windows
    .filter(({ used, resetsAt }) => used >= reserve && resetsAt > now)
    .sort((a, b) => b.resetsAt - a.resetsAt);
  if (!window) return undefined;
  const message = `${Math.round(window.used * 100)}% of the ${window.name} window is used, and capacity_reserve is ${reserve}.`;
  return { kind: 'wait', code: 'reserve', message, since: usage.at, until: window.resetsAt, isCertain: true };
}

const longestProbeMs = (config: Config): number => config.probe_seconds * 12_000;
const doubled = (seconds: number, times: number, mostMs: number): number =>
  Math.min(seconds * 1000 * 2 ** times, mostMs);

interface Limit {
  resetsAt: number | null;
  message: string;
  since?: number;
}

/**
 * Returns the limit that a turn ran into, if any. When there is a fallback agent, a throttle also counts as a limit in
 * two cases: it has lasted for `fallback_after_seconds`, or the account was already out of capacity.
 */
export function limitIn(
  ending: TurnEnding,
  { out }: AccountState,
  { now, throttledSince = now, hasFallback }: { now: number; throttledSince?: number; hasFallback: boolean },
  config: Config,
): Limit | undefined {
  if (ending.kind === 'no-capacity') return ending;
  if (ending.kind !== 'throttled' || !hasFallback) return undefined;
  const hasLasted = now - throttledSince >= config.fallback_after_seconds * 1000;
  return out || hasLasted ? { resetsAt: null, message: ending.message, since: throttledSince } : undefined;
}

/**
 * Works out when to try again after a turn found no capacity. If the stated reset time has just passed, the reset is
 * about to take effect, so the first retry comes soon.
 */
export function outageAfter(
  account: AccountState,
  limit: Limit,
  now: number,
  config: Config,
): NonNullable<AccountState['out']> {
  const { resetsAt, message } = limit;
  // If the reset time passed long ago, that outage is over, even though no turn ran to confirm it.
  const isOngoing = account.out && (account.out.misses > 0 || now < account.out.until + longestProbeMs(config));
  const since = (isOngoing ? account.out?.since : limit.since) ?? now;
  if (resetsAt !== null && resetsAt > now) return { since, until: resetsAt, misses: 0, message };
  // Turns that were already running hit the same limit. That is not news, so it does not lengthen the wait.
  if (account.out && account.out.until > now) return account.out;
  const misses = account.out?.misses ?? 0;
  const first = resetsAt === null ? config.probe_seconds : Math.min(config.throttle_seconds, config.probe_seconds);
  return { since, until: now + doubled(first, misses, longestProbeMs(config)), misses: misses + 1, message };
}

/** How long to wait after a throttle. Past `max_throttle_seconds` it is treated as an outage, with longer waits. */
export function throttleWaitMs(count: number, lastedMs: number, config: Config): number {
  if (lastedMs >= config.max_throttle_seconds * 1000)
    return Math.min(Math.max(config.probe_seconds * 1000, lastedMs / 4), longestProbeMs(config));
  return doubled(config.throttle_seconds, count - 1, config.throttle_seconds * 8000);
}

export type PauseCode = 'capacity' | 'throttle' | 'reserve' | 'overage' | 'paused';
