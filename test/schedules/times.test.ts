import { parseTime } from '../../src/platform/time.js';
import { scheduleOfWorkflow } from '../../src/schedules/protocol.js';
import { specOf } from '../../src/schedules/temporal.js';
import { dueTime, endOf, nextTime, parseWhen } from '../../src/schedules/when.js';

const PARIS = 'Europe/Paris';
const at = Date.parse;
const iso = (ms) => ms && new Date(ms).toISOString().replace(':00.000', '');
const when = (options) => parseWhen(options, PARIS, 600_000);
/** A Friday, at 20:00 in Paris. */
const NOW = at('2027-01-15T19:00Z');

describe('a time', () => {
  it.each([
    ['22:30', '2027-01-15T21:30Z'],
    ['20:00', '2027-01-16T19:00Z'],
    ['7am', '2027-01-16T06:00Z'],
    ['12 AM', '2027-01-15T23:00Z'],
    ['tomorrow 22:30', '2027-01-16T21:30Z'],
    ['1h30m', '2027-01-15T20:30Z'],
    ['in 2 hours', '2027-01-15T21:00Z'],
    ['2027-07-01 08:00', '2027-07-01T06:00Z'],
    ['2027-07-01T08:00-04:00', '2027-07-01T12:00Z'],
  ])('%s is %s', (text, expected) => expect(iso(parseTime('--at', text, NOW, PARIS))).toBe(expected));

  it.each(['', '7', '24:00', '13pm', '7:60', 'soon', '2027-02-30T08:00', '2027-07-01', '-1h', '1h x'])(
    '%j is none',
    (text) => expect(() => parseTime('--at', text, NOW, PARIS)).toThrow('--at takes a time'),
  );

  it('is refused in the past and in the far future', () => {
    expect(() => parseTime('--at', '2020-01-01T07:00', NOW, PARIS)).toThrow('has already passed');
    expect(() => parseTime('--at', '400d', NOW, PARIS)).toThrow('more than a year');
  });
});

describe('a schedule', () => {
  const nights = when({ at: '22:00', days: 'mon-fri' });

  it('keeps to its days', () => {
    expect(iso(nextTime(nights, NOW))).toBe('2027-01-15T21:00Z');
    expect(iso(nextTime(nights, at('2027-01-15T21:00Z')))).toBe('2027-01-18T21:00Z');
    expect(when({ at: '1am', days: 'Sat-Mon, wednesday' }).days).toEqual(['monday', 'wednesday', 'saturday', 'sunday']);
  });

  it('is due once for any number of missed nights, and never early', () => {
    const morning = at('2027-01-28T08:00Z');
    expect(dueTime(nights, NOW, at('2027-01-15T20:59:59Z'))).toBeUndefined();
    const due = dueTime(nights, NOW, morning);
    expect(iso(due)).toBe('2027-01-27T21:00Z');
    expect(dueTime(nights, due, morning)).toBeUndefined();
  });

  it('is due once in a night when the clocks skip its time, or show it twice', () => {
    const early = when({ at: '02:30' });
    expect(iso(nextTime(early, at('2027-03-27T12:00Z')))).toBe('2027-03-28T01:30Z');
    expect(specOf(early)).toMatchObject({ calendars: [{ hour: [2, 3], minute: 30 }], timezone: PARIS });
    const first = dueTime(early, at('2027-10-30T12:00Z'), at('2027-10-31T01:30Z'));
    expect(iso(first)).toMatch(/^2027-10-31T0[01]:30Z/);
    expect(dueTime(early, first, at('2027-10-31T02:30Z'))).toBeUndefined();
  });

  it('ends a late batch at its time, and gives a missed one its length', () => {
    const due = at('2027-01-15T21:00Z');
    expect(iso(endOf('07:00', due, at('2027-01-16T02:00Z'), PARIS))).toBe('2027-01-16T06:00Z');
    expect(iso(endOf('07:00', due, at('2027-01-16T08:00Z'), PARIS))).toBe('2027-01-16T17:00Z');
  });

  it.each([
    {},
    { at: '22:00', every: '1h' },
    { every: '1h', days: 'mon' },
    { every: '5s' },
    { at: '8h' },
    { at: '22:00', days: 'mon-' },
  ])('is refused with %j', (options) =>
    expect(() => when(options)).toThrow(expect.objectContaining({ name: 'UserError' })),
  );

  it("is named by a workflow's id only within the home", () => {
    expect(scheduleOfWorkflow('schedule/slugs-1a/run/due-2027-01-15T21:00:00Z')).toEqual({
      project: 'slugs-1a',
      name: 'run',
    });
    for (const id of ['schedule/../run/due', 'schedule/p/../due', 'p/run'])
      expect(scheduleOfWorkflow(id)).toBeUndefined();
  });
});
