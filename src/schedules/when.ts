import { UserError } from '../platform/errors.js';
import { roughly } from '../platform/text.js';
import { onDay, parseClock, parseSpan, parseTime, showTime, type Clock } from '../platform/time.js';

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] as const;
export type Day = (typeof DAYS)[number];

export type When = { zone: string } & (
  | { kind: 'once'; at: number }
  | { kind: 'daily'; clock: Clock; days: Day[] }
  /** An interval is counted from the epoch, as Temporal counts it. */
  | { kind: 'interval'; everyMs: number }
);

const WEEK = [0, 1, 2, 3, 4, 5, 6, 7];

const timesOn = (when: Extract<When, { kind: 'daily' }>, now: number, days: number[]): number[] =>
  days
    .map((day) => onDay(when.clock, now, day, when.zone))
    .filter(({ weekday }) => when.days.includes(DAYS[weekday - 1] as Day))
    .map((time) => time.toMillis());

/** Returns the latest scheduled time after `since` and up to `now`. Any number of missed times thus lead to one run. */
export function dueTime(when: When, since: number, now: number): number | undefined {
  const latest =
    when.kind === 'once'
      ? when.at
      : when.kind === 'interval'
        ? now - (now % when.everyMs)
        : timesOn(
            when,
            now,
            WEEK.map((day) => -day),
          ).find((at) => at <= now);
  return latest !== undefined && latest > since && latest <= now ? latest : undefined;
}

export function nextTime(when: When, now: number): number | undefined {
  if (when.kind === 'once') return when.at > now ? when.at : undefined;
  if (when.kind === 'interval') return now - (now % when.everyMs) + when.everyMs;
  return timesOn(when, now, WEEK).find((at) => at > now);
}

/**
 * Returns the time that `--until` means for a run due at `due`. If that time is past or nearly so, the run gets the same
 * length of time from `now`.
 */
export function endOf(until: string, due: number, now: number, zone: string): number {
  const end = parseTime('--until', until, due, zone);
  return end > now + Math.min(60_000, (end - due) / 2) ? end : now + (end - due);
}

function parseDays(text: string): Day[] {
  const indexOf = (name = ''): number => {
    const at = name.length < 3 ? -1 : DAYS.findIndex((day) => day.startsWith(name));
    if (at >= 0) return at;
    throw new UserError(`--days ${JSON.stringify(text)} is not a list of days.`, {
      next: 'For example: --days mon-fri, or --days sat,sun',
    });
  };
  const chosen = text
    .toLowerCase()
    .split(',')
    .flatMap((part) => {
      const [first, ...rest] = part.trim().split('-');
      const [from, to] = [indexOf(first), indexOf(rest.length > 0 ? rest.join('-') : first)];
      return WEEK.slice(0, ((to - from + 7) % 7) + 1).map((step) => (from + step) % 7);
    });
  return DAYS.filter((_day, at) => chosen.includes(at));
}

export function parseWhen(
  { at, days, every }: { at?: string; days?: string; every?: string },
  zone: string,
  shortestMs: number,
): When {
  const next = 'For example: --at 22:00 --days mon-fri, or --every 6h';
  if ((at === undefined) === (every === undefined) || (every !== undefined && days !== undefined))
    throw new UserError('Give either --at TIME, with or without --days, or --every LENGTH.', { next });
  if (every !== undefined) {
    const everyMs = parseSpan(every) ?? 0;
    if (everyMs >= shortestMs && everyMs % 1000 === 0 && everyMs <= 366 * 86_400_000)
      return { kind: 'interval', everyMs, zone };
    throw new UserError(`--every takes a length from ${roughly(shortestMs)} to a year, not ${JSON.stringify(every)}.`, {
      next,
    });
  }
  const clock = parseClock(at ?? '');
  if (!clock)
    throw new UserError(`--at takes a time of day here, not ${JSON.stringify(at)}.`, {
      next: `${next}. For one time only, use \`storyrun run --at\`.`,
    });
  return { kind: 'daily', clock, days: days === undefined ? [...DAYS] : parseDays(days), zone };
}

export function describeWhen(when: When): string {
  if (when.kind === 'once') return `once, ${showTime(when.at, when.zone)}`;
  if (when.kind === 'interval') return `every ${roughly(when.everyMs)}`;
  const { hour, minute, second } = when.clock;
  const clock = [hour, minute, ...(second ? [second] : [])].map((part) => String(part).padStart(2, '0')).join(':');
  const days = when.days.length === DAYS.length ? 'daily' : when.days.map((day) => day.slice(0, 3)).join(',');
  return `${days} at ${clock} ${when.zone}`;
}
