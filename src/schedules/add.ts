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

/** Saves a schedule, registers it with Temporal, and prints it. Returns false if its name is taken. */
export async function addSchedule(
  { home, key, project }: ProjectFolders,
  request: ScheduleRequest,
  json: boolean | undefined,
): Promise<boolean> {
  const first = nextTime(request.when, request.createdAt) ?? request.createdAt;
  // A bad `--until` is refused now, while the person is there to correct it.
  if (request.until !== undefined) endOf(request.until, first, first, request.when.zone);
  const { notify, notify_command, env, secrets, not_secrets } = (await loadConfig(project)).config;
  const schedule: Schedule = {
    format: 1,
    project: key,
    ...request,
    // Only operands can depend on the current folder. Without any, the root is safer, since this folder may be gone by
    // then.
    where: { ...project, cwd: request.operands.length > 0 ? await realpath('.') : project.root },
    config: { notify, notify_command, env, secrets, not_secrets },
    env: shellEnv(),
  };
  const isPlaced = await withLink(home, async (link) => {
    const { client } = await link.open();
    if (!(await createSchedule(home.dir, schedule))) return false;
    try {
      // Temporal may still have a schedule of this name that was removed while the engine was down.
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
  say(`It keeps this shell's environment. \`storyrun schedule remove ${request.name}\` withdraws it.`, 'dim');
  say('If the machine is asleep or the engine is down at the time, it runs when they are back.', 'dim');
  return true;
}
