import type { Client, DayOfWeek, Month, ScheduleSpec } from '@temporalio/client';
import { DateTime } from 'luxon';
import type { Home } from '../platform/home.js';
import { SCHEDULED_WORKFLOW, scheduleIdOf, scheduledIdOf, type ScheduleKey } from './protocol.js';
import { handledUntil, readPast, type Schedule } from './store.js';
import { describeWhen, dueTime, type When } from './when.js';

/** Daylight saving time changes the clocks before this hour. */
const SMALL_HOURS = 4;

const isNamed = (error: unknown, name: string): boolean => (error as Error).name === name;

export function specOf(when: When): ScheduleSpec {
  if (when.kind === 'interval') return { intervals: [{ every: when.everyMs }] };
  if (when.kind === 'once') {
    const time = DateTime.fromMillis(Math.ceil(when.at / 1000) * 1000, { zone: 'utc', locale: 'en-US' });
    const { year, day: dayOfMonth, hour, minute, second } = time;
    return {
      calendars: [{ year, month: time.toFormat('LLLL').toUpperCase() as Month, dayOfMonth, hour, minute, second }],
    };
  }
  const { hour, minute, second } = when.clock;
  // Temporal leaves out a time that the clocks skip. A second check an hour later catches that, and on other days finds
  // nothing due.
  const hours = hour < SMALL_HOURS ? [hour, hour + 1] : [hour];
  const dayOfWeek = when.days.map((day) => day.toUpperCase() as DayOfWeek);
  return { calendars: [{ hour: hours, minute, second, dayOfWeek }], timezone: when.zone };
}

/**
 * Creates the Temporal Schedule, unless the server has it. If a time passed while there was none, it is triggered at
 * once.
 */
export async function register(client: Client, home: Home, schedule: Schedule): Promise<void> {
  try {
    const handle = await client.schedule.create({
      scheduleId: scheduleIdOf(schedule),
      spec: specOf(schedule.when),
      action: {
        type: 'startWorkflow',
        workflowType: SCHEDULED_WORKFLOW,
        workflowId: scheduledIdOf(schedule),
        taskQueue: home.taskQueue,
      },
      // A check that finds nothing due must not make the server skip an overlapping one that would.
      policies: { overlap: 'BUFFER_ONE', catchupWindow: '365 days' },
      state: { note: `storyrun ${schedule.command}, ${describeWhen(schedule.when)}` },
    });
    const since = handledUntil(schedule, await readPast(home.dir, schedule));
    if (dueTime(schedule.when, since, Date.now() + 1000) !== undefined) await handle.trigger('BUFFER_ONE');
  } catch (error) {
    if (!isNamed(error, 'ScheduleAlreadyRunning')) throw error;
  }
}

export async function unregister(client: Client, key: ScheduleKey): Promise<void> {
  try {
    await client.schedule.getHandle(scheduleIdOf(key)).delete();
  } catch (error) {
    if (!isNamed(error, 'ScheduleNotFoundError')) throw error;
  }
}
