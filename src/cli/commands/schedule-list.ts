import { runningEngine } from '../../engine/running.js';
import { messageOf } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { describeSchedule, scheduleJson, type ScheduleJson } from '../../schedules/describe.js';
import { readPast, readSchedule, scheduleKeys } from '../../schedules/store.js';

/** Reads files only, so it works with the engine down. */
export default async function scheduleList({ json }: { json?: boolean }): Promise<void> {
  const { home, key: project } = await findProjectFolders();
  const all: ScheduleJson[] = [];
  for (const key of await scheduleKeys(home.dir, project)) {
    try {
      const schedule = await readSchedule(home.dir, key);
      if (schedule) all.push(scheduleJson(schedule, await readPast(home.dir, key)));
    } catch (error) {
      say(messageOf(error), 'yellow');
    }
  }
  if (json) printJson(all);
  else if (all.length > 0) print(all.map(describeSchedule).join('\n\n'));
  else say('This project has no schedules. `storyrun schedule add run --at 22:00` makes one.');
  if (all.some(({ next_at }) => next_at) && !runningEngine(home))
    say(
      'The engine is down, so nothing will start. `storyrun up` starts it, and `storyrun service` has it start at login.',
      'yellow',
    );
}
