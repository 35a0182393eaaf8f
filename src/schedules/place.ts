import { realpath } from 'node:fs/promises';
import { IANAZone } from 'luxon';
import { UserError, causeOf } from '../platform/errors.js';
import { print, printJson, say } from '../platform/terminal/output.js';
import { loadConfig } from '../project/config/load.js';
import { withLink } from '../run/handle/engine-connection.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { shellEnv } from '../run/handle/shell.js';
import { describeSchedule, scheduleJson } from './describe.js';
import { createSchedule, removeSchedule, type Schedule } from './store.js';
import { register, unregister } from './temporal.js';
import { endOf, nextTime } from './when.js';

export type ScheduleRequest = Pick<
  Schedule,
  'name' | 'when' | 'command' | 'options' | 'operands' | 'until' | 'createdAt'
>;

export function ownZone(): string {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if (timeZone && IANAZone.isValidZone(timeZone)) return timeZone;
  throw new UserError("This shell's time zone has no name.", { next: 'Set TZ to one, such as Europe/Paris.' });
}

/** Puts a schedule on file and on the server, and says so. False when its name is taken. */
export async function placeSchedule(
  { home, key, project }: ProjectFolders,
  wish: ScheduleRequest,
  json: boolean | undefined,
): Promise<boolean> {
  const first = nextTime(wish.when, wish.createdAt) ?? wish.createdAt;
  // Refused now, and not at night.
  if (wish.until !== undefined) endOf(wish.until, first, first, wish.when.zone);
  const { notify, notify_command, env, secrets, not_secrets } = (await loadConfig(project)).config;
  const schedule: Schedule = {
    format: 1,
    project: key,
    ...wish,
    // Only paths need the folder that they were typed in, which may be gone by then.
    where: { ...project, cwd: wish.operands.length > 0 ? await realpath('.') : project.root },
    config: { notify, notify_command, env, secrets, not_secrets },
    env: shellEnv(),
  };
  const isPlaced = await withLink(home, async (link) => {
    const { client } = await link.open();
    if (!(await createSchedule(home.dir, schedule))) return false;
    try {
      // One of this name may have been removed while the engine was down.
      await unregister(client, schedule);
      await register(client, home, schedule);
      return true;
    } catch (cause) {
      await removeSchedule(home.dir, schedule);
      throw new UserError(`Temporal did not take the schedule: ${causeOf(cause)}`, {
        next: 'Nothing is scheduled. Try again.',
        cause,
      });
    }
  });
  if (!isPlaced) return false;
  if (json) printJson(scheduleJson(schedule, []));
  else print(describeSchedule(scheduleJson(schedule, [])));
  say(`It keeps this shell's environment. \`storyrun schedule remove ${wish.name}\` withdraws it.`, 'dim');
  say('If the machine is asleep or the engine is down at the time, it runs when they are back.', 'dim');
  return true;
}
