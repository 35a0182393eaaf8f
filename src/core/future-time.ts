import { DateTime } from 'luxon';
import { UserError } from './errors.js';

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

function read(text: string, now: DateTime): DateTime | undefined {
  const span = /^(?:in ?|\+)?((?:\d{1,6}(?:\.\d+)? ?[dhms] ?)+)$/.exec(text)?.[1];
  if (span) {
    const parts = [...span.matchAll(/([\d.]+) ?(\w)/g)];
    return now.plus(parts.reduce((ms, [, count, unit = '']) => ms + Number(count) * (UNIT_MS[unit] ?? 0), 0));
  }
  const [, hours, minutes, seconds, half] = /^(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?(am|pm)?$/.exec(text) ?? [];
  if (hours && (minutes || half)) {
    const hour = half ? (Number(hours) % 12) + (half === 'pm' ? 12 : 0) : Number(hours);
    const clock = { hour, minute: Number(minutes ?? 0), second: Number(seconds ?? 0), millisecond: 0 };
    if (Number(hours) > (half ? 12 : 23) || clock.minute > 59 || clock.second > 59) return undefined;
    return now.set(clock) > now ? now.set(clock) : now.plus({ days: 1 }).set(clock);
  }
  if (!/^\d{4}-\d\d-\d\d[t ]\d/.test(text)) return undefined;
  return DateTime.fromISO(text.toUpperCase().replace(' ', 'T'), { zone: now.zone });
}

/** The value of `flag` in epoch ms: the next `07:00` or `7am`, a span such as `8h30m`, or a date and time. */
export function futureTime(flag: string, text: string, now: number, zone = 'local'): number {
  const time = read(text.trim().toLowerCase(), DateTime.fromMillis(now, { zone }));
  const next = `For example: ${flag} 07:00, ${flag} 8h, or ${flag} 2030-01-31T07:00`;
  if (!time?.isValid) throw new UserError(`${flag} takes a time, not ${JSON.stringify(text)}.`, { next });
  if (time.toMillis() <= now) throw new UserError(`${flag} ${text} has already passed.`, { next });
  return Math.round(time.toMillis());
}
