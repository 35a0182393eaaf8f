import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { parseClock, parseSpan } from '../../platform/time.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { readLimits } from '../../run/limits/read.js';
import { ownZone, addSchedule } from '../../schedules/add.js';
import { SCHEDULE_NAME } from '../../schedules/protocol.js';
import type { Schedule } from '../../schedules/store.js';
import { parseWhen } from '../../schedules/when.js';

interface Options {
  at?: string;
  days?: string;
  every?: string;
  name?: string;
  label?: string;
  until?: string;
  maxCost?: string;
  json?: boolean;
}

/** The shortest intervals. They keep a mistyped unit from starting paid agents again and again. */
const SHORTEST_MS = { run: 600_000, inspect: 600_000, sync: 1000, intake: 1000 };
const USUAL_INTAKE = '5m';

async function checkOptions(
  command: Schedule['command'],
  paths: string[],
  { until, maxCost, label }: Options,
): Promise<void> {
  if ((command === 'intake') !== Boolean(label?.trim()))
    throw new UserError(
      command === 'intake' ? 'Intake needs the label that hands an issue over.' : '--label is for intake.',
      {
        next: 'For example: storyrun schedule add intake --label agent',
      },
    );
  if (command !== 'run' && (until ?? maxCost) !== undefined)
    throw new UserError(`--until and --max-cost bound a night of stories, not ${command}.`, {
      next: 'Leave them out.',
    });
  if (command !== 'inspect' && paths.length > 0)
    throw new UserError(`A scheduled ${command} takes no arguments.`, {
      next: 'For certain stories, use `storyrun run STORY --at TIME`.',
    });
  if (until !== undefined && !parseClock(until) && !parseSpan(until))
    throw new UserError(`--until takes a time of day or a length here, not ${JSON.stringify(until)}.`, {
      next: 'For example: --until 07:00, or --until 8h',
    });
  await readLimits({ maxCost });
  for (const path of paths)
    if (!(await exists(path)))
      throw new UserError(`There is no ${path} to inspect.`, {
        next: 'Name files or folders as they are in your checkout.',
      });
}

export default async function scheduleAdd(
  command: Schedule['command'],
  paths: string[],
  options: Options,
): Promise<void> {
  const { name = command, until, maxCost, label, json } = options;
  if (!SCHEDULE_NAME.test(name))
    throw new UserError(`${JSON.stringify(name)} cannot name a schedule.`, {
      next: 'Use up to 40 lower-case letters, digits and "-".',
    });
  const isUntimed = command === 'intake' && (options.at ?? options.days ?? options.every) === undefined;
  const when = parseWhen(isUntimed ? { every: USUAL_INTAKE } : options, ownZone(), SHORTEST_MS[command]);
  await checkOptions(command, paths, options);
  const flags = command === 'run' ? ['--all', ...(maxCost ? [`--max-cost=${maxCost}`] : [])] : [];
  if (label) flags.push(`--label=${label.trim()}`);
  const schedule = { name, when, command, options: flags, operands: paths, until, createdAt: Date.now() };
  if (await addSchedule(await findProjectFolders(), schedule, json)) return;
  throw new UserError(`This project already has a schedule named ${name}.`, {
    next: `Give the new one another with --name, or run \`storyrun schedule remove ${name}\` first.`,
  });
}
