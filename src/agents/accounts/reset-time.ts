import { DateTime, IANAZone, Info, type Zone } from 'luxon';
import { lengthIn } from '../../platform/time.js';

/** A stated time that passed this recently means that the reset is late. It does not mean the same hour tomorrow. */
const JUST_PASSED = { hours: 2 };
/** A date with no year that passed this recently does not mean the same day next year. */
const DATE_JUST_PASSED = { months: 1 };

const LEAD = String.raw`\b(?:resets?|try again|retry)`;
const EPOCH = /limit reached\|(\d{10})(\d{3})?\b/i;
const AMOUNT = /(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/gi;
const RELATIVE = new RegExp(String.raw`${LEAD} (?:in|after) ((?:${AMOUNT.source},? ?(?:and )?)+)`, 'i');
const CLOCK = new RegExp(
  [
    String.raw`${LEAD} (?:at |on )?`,
    String.raw`(?:(?<month>[a-z]{3})[a-z]*\.? (?<day>\d{1,2})(?:st|nd|rd|th)?,?(?: (?<year>\d{4}),?)? (?:at )?)?`,
    String.raw`(?<hour>\d{1,2})(?::(?<minute>\d\d))? ?(?<half>[ap]m\b)?`,
    String.raw`(?: ?\((?<zone>[^()]+)\)| ?(?<offset>(?:UTC|GMT)(?:[+-][\d:]*\d)?))?`,
  ].join(''),
  'i',
);

type Fields = Partial<Record<string, string>>;

/**
 * Reads from a limit notice when capacity returns, in epoch ms, or null if it names no time that can be trusted. The
 * result may be a little before `now`. `localZone` applies to a clock time that names no zone.
 */
export function parseResetTime(notice: string, now: number, localZone = 'system'): number | null {
  const text = notice.replace(/\s+/g, ' ');
  const epoch = EPOCH.exec(text);
  if (epoch) return Number(epoch[1]) * 1000 + Number(epoch[2] ?? 0);
  const relative = RELATIVE.exec(text)?.[1];
  if (relative) return now + lengthIn(relative, AMOUNT);
  const fields = CLOCK.exec(text)?.groups;
  return fields ? nextOccurrence(fields, now, localZone) : null;
}

function nextOccurrence(fields: Fields, now: number, localZone: string): number | null {
  const time = timeOfDay(fields);
  const zone = zoneNamed(fields.zone ?? fields.offset ?? localZone);
  if (!time || !zone) return null;
  const today = DateTime.fromMillis(now, { zone });
  const earliest = fields.year ? 0 : today.minus(fields.month ? DATE_JUST_PASSED : JUST_PASSED).toMillis();
  for (const date of possibleDates(fields, today)) {
    const stated = DateTime.fromObject({ ...date, ...time }, { zone });
    if (!stated.isValid) continue;
    // When the clocks go back, one clock time is two moments.
    const moments = stated.getPossibleOffsets().map((moment) => moment.toMillis());
    const ahead = moments.filter((moment) => moment >= now);
    const moment = ahead.length > 0 ? Math.min(...ahead) : Math.max(...moments);
    if (moment >= earliest) return moment;
  }
  return null;
}

function timeOfDay({ hour, minute, half }: Fields): { hour: number; minute: number } | undefined {
  if (!half) return minute ? { hour: Number(hour), minute: Number(minute) } : undefined;
  if (Number(hour) > 12) return undefined;
  return { hour: (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0), minute: Number(minute ?? 0) };
}

function zoneNamed(name: string): Zone | undefined {
  // Abbreviations are ambiguous (IST is India, Ireland or Israel), and a wrong guess could oversleep by hours.
  if (/^(?!UTC|GMT)[A-Z]{2,4}T$/.test(name)) return undefined;
  if (IANAZone.isValidZone(name)) return IANAZone.create(name);
  const zone = Info.normalizeZone(name.replace(/^GMT/i, 'UTC'));
  return zone.isValid ? zone : undefined;
}

function possibleDates(fields: Fields, today: DateTime): { year: number; month: number; day: number }[] {
  if (!fields.month) {
    return [-1, 0, 1].map((days) => today.plus({ days })).map(({ year, month, day }) => ({ year, month, day }));
  }
  const named = DateTime.fromFormat(fields.month, 'MMM', { locale: 'en-US' });
  if (!named.isValid) return [];
  const years = fields.year ? [Number(fields.year)] : [today.year - 1, today.year, today.year + 1];
  return years.map((year) => ({ year, month: named.month, day: Number(fields.day) }));
}
