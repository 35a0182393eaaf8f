// A time as a person types it, for every option that takes a TIME.
import { DateTime } from 'luxon';
import { UserError } from './errors.js';

export interface Clock {
  hour: number;
  minute: number;
  second: number;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SPAN = /(\d+(?:\.\d+)?) ?(s(?:ec(?:onds?)?)?|m(?:in(?:utes?)?)?|h(?:ours?)?|d(?:ays?)?) ?/gi;
const CLOCK = /^(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)? ?([ap]m)?$/i;
const LONGEST_AHEAD_MS = 366 * 86_400_000;

/** `22:30`, `7am` or `10:30 pm`. A bare number could be either half of the day, or a length. */
export function parseClock(text: string): Clock | undefined {
  const [, hours, minutes, seconds, half] = CLOCK.exec(text.trim()) ?? [];
  const hour = Number(hours);
  if (!(minutes || half) || (half ? hour < 1 || hour > 12 : hour > 23)) return undefined;
  const ofDay = half ? (hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : hour;
  return { hour: ofDay, minute: Number(minutes ?? 0), second: Number(seconds ?? 0) };
}

/** `90m`, `8h` or `1h30m`, in milliseconds. It may start with `+` or `in`. */
export function parseSpan(text: string): number | undefined {
  const parts = text.trim().replace(/^(\+|in )/i, '');
  if (!parts || parts.replace(SPAN, '')) return undefined;
  return lengthIn(parts, SPAN);
}

/** In milliseconds: the sum of each count and unit that `amount`, a global pattern, captures. */
export function lengthIn(text: string, amount: RegExp): number {
  const each = [...text.matchAll(amount)].map(
    ([, count, unit = '']) => Number(count) * (UNIT_MS[unit.charAt(0).toLowerCase()] ?? 0),
  );
  return Math.round(each.reduce((sum, ms) => sum + ms, 0));
}

/** When the clock shows this on the day so many days from `at`. A time that the clocks skip comes an hour later. */
export function onDay(clock: Clock, at: number, days: number, zone: string): DateTime {
  const { year, month, day } = DateTime.fromMillis(at, { zone }).set({ hour: 12 }).plus({ days });
  return DateTime.fromObject({ year, month, day, ...clock }, { zone });
}

function timeOf(text: string, now: number, zone: string): number | undefined {
  const span = parseSpan(text);
  if (span !== undefined) return now + span;
  const isTomorrow = /^tomorrow /i.test(text);
  const clock = parseClock(text.replace(/^tomorrow (at )?/i, ''));
  if (clock)
    return (isTomorrow ? [1] : [0, 1]).map((days) => onDay(clock, now, days, zone).toMillis()).find((at) => at > now);
  const dated = /^\d{4}-\d\d-\d\d[T ]\d/.test(text) ? DateTime.fromISO(text.replace(' ', 'T'), { zone }) : undefined;
  return dated?.isValid ? dated.toMillis() : undefined;
}

/** The first such time after `now`, in epoch ms. `option` names it in a refusal. */
export function parseTime(option: string, text: string, now: number, zone: string = 'system'): number {
  const at = timeOf(text.trim(), now, zone);
  const next = 'Give a time of day (22:30, 7am), a length (8h, 1h30m), or a date with a time (2027-01-15T22:30).';
  if (at === undefined) throw new UserError(`${option} takes a time, not ${JSON.stringify(text)}.`, { next });
  if (at <= now) throw new UserError(`${option} ${text} has already passed by ${showTime(now, zone)}.`, { next });
  if (at - now > LONGEST_AHEAD_MS) throw new UserError(`${option} ${text} is more than a year away.`, { next });
  return at;
}

/** For a person: `Fri 2027-01-15 22:30 GMT+1`. */
export const showTime = (at: number, zone: string = 'system'): string =>
  DateTime.fromMillis(at, { zone, locale: 'en-US' }).toFormat(
    `ccc yyyy-MM-dd HH:mm${at % 60_000 >= 1000 ? ':ss' : ''} ZZZZ`,
  );
