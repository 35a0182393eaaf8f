import { shellQuote } from '../platform/text.js';
import { showTime } from '../platform/time.js';
import { facts, indent } from '../run/view/describe.js';
import { EXIT_PARTLY_STARTED } from './protocol.js';
import { handledUntil, type Occurrence, type Schedule } from './store.js';
import { describeWhen, dueTime, nextTime } from './when.js';

export interface ScheduleJson {
  name: string;
  command: string;
  when: string;
  time_zone: string;
  /** Lies in the past while a run is overdue. Null if no run is left. */
  next_at: string | null;
  /** The latest ten occurrences, newest first. */
  past: { due_at: string; ended_at: string; exit_code: number | null; message: string }[];
}

const iso = (at: number): string => new Date(at).toISOString();

export function scheduleJson(schedule: Schedule, past: Occurrence[], now: number = Date.now()): ScheduleJson {
  const { name, when, command, options, operands, until } = schedule;
  const next = dueTime(when, handledUntil(schedule, past), now) ?? nextTime(when, now);
  return {
    name,
    command: ['storyrun', command, ...operands, ...options, ...(until ? [`--until=${until}`] : [])]
      .map(shellQuote)
      .join(' '),
    when: describeWhen(when),
    time_zone: when.zone,
    next_at: next === undefined ? null : iso(next),
    past: past.toReversed().map(({ dueAt, endedAt, exitCode, message }) => ({
      due_at: iso(dueAt),
      ended_at: iso(endedAt),
      exit_code: exitCode,
      message,
    })),
  };
}

export function describeSchedule({ name, command, when, time_zone, next_at, past: [last] }: ScheduleJson): string {
  const time = (at: string): string => showTime(Date.parse(at), time_zone);
  const hasFailed = last && last.exit_code !== 0;
  const isPartly = command.startsWith('storyrun run') && last?.exit_code === EXIT_PARTLY_STARTED;
  const success = /^storyrun (sync|intake)/.test(command) ? 'done' : 'started';
  const lines = facts(
    ['When', when],
    ['Next', next_at && `${time(next_at)}${Date.parse(next_at) <= Date.now() ? ' (due now)' : ''}`],
    ['Last', last && `${time(last.due_at)}: ${isPartly ? 'not all started' : hasFailed ? 'failed' : success}`],
  );
  return [`${name}: ${command}`, lines, ...(hasFailed ? [indent(last.message, ' '.repeat(12))] : [])].join('\n');
}
