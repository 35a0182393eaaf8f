import { parseResetTime } from '../../../src/agents/accounts/reset-time.js';

function reset(text: string, now: string, zone = 'UTC') {
  const time = parseResetTime(text, Date.parse(now), zone);
  return time === null ? null : new Date(time).toISOString().replace(':00.000Z', 'Z');
}

it.each([
  ['Claude AI usage limit reached|1798203600', '2026-12-25T13:00Z'],
  ['5-hour limit reached ∙ resets 3am', '2026-12-26T03:00Z'],
  ["You've hit your session limit · resets 4pm (UTC)", '2026-12-25T16:00Z'],
  ["You've hit your weekly limit · resets Jul 15 at 12am (Australia/Melbourne)", '2027-07-14T14:00Z'],
  ["You've hit your usage limit. ... try again in 2 days 17 hours 14 minutes.", '2026-12-28T03:14Z'],
  ['try again at 12:55 PM.', '2026-12-25T12:55Z'],
  ['try again at Dec 28th, 2026 10:55 AM.', '2026-12-28T10:55Z'],
  ['resets in 1h 30m', '2026-12-25T11:30Z'],
  ['resets 12pm (UTC)', '2026-12-25T12:00Z'],
  ['resets 12am (UTC)', '2026-12-26T00:00Z'],
  ['resets 18:45 GMT+2', '2026-12-25T16:45Z'],
  ['resets 9:30pm (Asia/Kolkata)', '2026-12-25T16:00Z'],
  ['resets 9:30pm (Asia/Calcutta)', '2026-12-25T16:00Z'],
  ['resets 9pm (Asia/Katmandu)', '2026-12-25T15:15Z'],
  ['resets 11am (America/St_Johns)', '2026-12-25T14:30Z'],
  ['resets 5am (US/Pacific)', '2026-12-25T13:00Z'],
  ['resets 2am (Pacific/Kiritimati)', '2026-12-25T12:00Z'],
  ['resets Jan 2, 9am (Europe/Kiev)', '2027-01-02T07:00Z'],
])('at ten in the morning, "%s" means %s', (text, expected) => {
  expect(reset(text, '2026-12-25T10:00Z')).toBe(expected);
});

it("reads a time with no zone in this machine's", () => {
  expect(reset('resets 3pm', '2026-12-25T10:00Z', 'Europe/Berlin')).toBe('2026-12-25T14:00Z');
});

it('does not roll a time that has just passed to tomorrow, nor a date to next year', () => {
  expect(reset('resets 4pm (UTC)', '2026-12-25T16:01Z')).toBe('2026-12-25T16:00Z');
  expect(reset('resets 11:50pm (UTC)', '2026-12-26T00:05Z')).toBe('2026-12-25T23:50Z');
  expect(reset('resets Dec 31 at 11pm (UTC)', '2027-01-01T00:05Z')).toBe('2026-12-31T23:00Z');
  expect(reset('resets 4pm (UTC)', '2026-12-25T22:00Z')).toBe('2026-12-26T16:00Z');
});

it('follows daylight saving', () => {
  expect(reset('resets 5am (America/New_York)', '2026-03-08T05:00Z')).toBe('2026-03-08T09:00Z');
  // On this night 1:30 comes twice.
  expect(reset('resets 1:30am (America/New_York)', '2026-11-01T05:00Z')).toBe('2026-11-01T05:30Z');
  expect(reset('resets 1:30am (America/New_York)', '2026-11-01T06:00Z')).toBe('2026-11-01T06:30Z');
});

it.each([
  'limit reached',
  'resets soon',
  'resets 4',
  'resets 25:00',
  'resets 13pm',
  'resets 4pm (IST)',
  'resets 4pm (Mars/Olympus)',
  'resets Feb 30 at 1pm',
])('does not guess at "%s"', (text) => {
  expect(reset(text, '2026-12-25T10:00Z')).toBeNull();
});
