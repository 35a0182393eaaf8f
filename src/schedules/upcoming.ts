import { UserError } from '../platform/errors.js';
import { NoSuchRun, type ProjectFolders } from '../run/handle/locate.js';
import { readPast, readSchedule, scheduleKeys } from './store.js';

/** Returns a line for each scheduled `run` that is still to come. With `id`, only those that name that story count. */
export async function upcomingRuns({ home, key: project }: ProjectFolders, id?: string): Promise<string[]> {
  const lines: string[] = [];
  for (const key of await scheduleKeys(home.dir, project)) {
    // A damaged schedule is skipped here, since `schedule list` reports it.
    const schedule = await readSchedule(home.dir, key).catch(() => undefined);
    if (schedule?.command !== 'run' || (id !== undefined && !schedule.operands.includes(id))) continue;
    // Time zones take long to load, and most projects have no schedule.
    const [{ scheduleJson }, { showTime }] = await Promise.all([
      import('./describe.js'),
      import('../platform/time.js'),
    ]);
    const { name, command, next_at, time_zone } = scheduleJson(schedule, await readPast(home.dir, key).catch(() => []));
    if (next_at) lines.push(`Scheduled for ${showTime(Date.parse(next_at), time_zone)}, as ${name}: ${command}`);
  }
  return lines;
}

/** A run that cannot be found may only be waiting for its schedule. Any other error is returned as it is. */
export async function explainIfScheduled(error: unknown): Promise<unknown> {
  const [upcoming] = error instanceof NoSuchRun ? await upcomingRuns(error.place, error.id) : [];
  if (!upcoming) return error;
  return new UserError(`${(error as NoSuchRun).id} has not started yet.`, {
    next: `${upcoming}\n\`storyrun schedule remove NAME\` withdraws it.`,
  });
}
