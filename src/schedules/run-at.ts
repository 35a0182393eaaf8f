import type { Command } from 'commander';
import { parseTime } from '../platform/time.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { ownZone, addSchedule } from './add.js';
import { scheduleKeys } from './store.js';

/** These options are about following the run, have had their effect, or get their values when the time comes. */
const NOT_PASSED_ON = ['at', 'issue', 'until', 'detach', 'wait', 'json'];

function optionsOf(command: Command): string[] {
  return command.options.flatMap((option) => {
    const name = option.attributeName();
    if (NOT_PASSED_ON.includes(name) || command.getOptionValueSource(name) !== 'cli') return [];
    const value = command.getOptionValue(name) as string | boolean;
    return typeof value === 'boolean' ? `${option.long}` : `${option.long}=${value}`;
  });
}

/** Schedules this same `run` command for a later time. The caller has already checked that its stories can start. */
export async function runAt(place: ProjectFolders, stories: string[], command: Command): Promise<number> {
  const { at, until, json } = command.opts<{ at: string; until?: string; json?: boolean }>();
  const [zone, createdAt] = [ownZone(), Date.now()];
  const when = { kind: 'once' as const, at: Math.ceil(parseTime('--at', at, createdAt, zone) / 1000) * 1000, zone };
  const request = { when, command: 'run' as const, options: optionsOf(command), operands: stories, until, createdAt };
  const taken = (await scheduleKeys(place.home.dir, place.key)).map(({ name }) =>
    Number(/^at-(\d{1,9})$/.exec(name)?.[1] ?? 0),
  );
  for (let number = Math.max(0, ...taken) + 1; ; number++)
    if (await addSchedule(place, { ...request, name: `at-${number}` }, json)) return 0;
}
