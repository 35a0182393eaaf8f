import { readAgentFlags } from '../../project/config/overrides.js';
import type { Command } from 'commander';
import { batchUnderWay, beginAll, openBatch } from '../../batch/begin.js';
import { choose, listAdmitted, warnOfOverlap, type Choice } from '../../batch/choose.js';
import { describeLeftOut, renderDigest } from '../../batch/digest.js';
import { readDigest } from '../../batch/read-digest.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { idsInPool, refusalsOfPool } from '../../pool/client/find.js';
import { EXIT_INTERRUPTED } from '../../run/follow/endings.js';
import { catchInterrupt, follow, printOutcome, sayOutlook } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders, type ProjectFolders } from '../../run/handle/locate.js';
import { hasLimits } from '../../run/limits/batch.js';
import { readLimits, type LimitOptions, type Limits } from '../../run/limits/read.js';
import { statesOf } from '../../run/limits/store.js';
import type { Asking, StartOptions } from '../../run/start/options.js';
import { admitMessage } from '../../run/start/quick.js';
import { EXIT_PARTLY_STARTED } from '../../schedules/protocol.js';

interface RunOptions extends StartOptions, LimitOptions, Asking {
  agent?: string;
  model?: string;
  effort?: string;
  at?: string;
  message?: string;
  issue?: string;
  /** The stories are those of one issue, so `--json` prints the last alone, however many there are. */
  isOneRequest?: boolean;
  detach?: boolean;
  pool?: boolean;
  wait: boolean;
  json?: boolean;
}

export default async function run(stories: string[], given: RunOptions, command?: Command): Promise<number> {
  const options = { ...given, agentFlags: readAgentFlags(given) };
  const { all = false, message, issue } = options;
  if ([stories.length > 0, all, message !== undefined, issue !== undefined].filter(Boolean).length !== 1)
    throw new UserError('Give either stories or -m TEXT, or --issue N, or --all.', {
      next: 'For example: storyrun run story-001, or storyrun run -m "Trim the title"',
    });
  if (issue !== undefined) {
    // A bad limit is refused before planning is paid for.
    await readLimits(options.at === undefined ? options : { maxCost: options.maxCost });
    const planned = await (await import('../../intake/run-issue.js')).storiesForRun(issue, options);
    return typeof planned === 'number'
      ? planned
      : run(planned, { ...given, issue: undefined, isOneRequest: true }, command);
  }
  if (options.pool) return (await import('../../pool/client/run.js')).runInPool(stories, options);
  const limits = await readLimits(options.at === undefined ? options : { maxCost: options.maxCost });
  const place = await findProjectFolders();
  const { admitted, leftOut } =
    message === undefined
      ? await choose(place, stories, options, (ids) => refusalsOfPool(place, ids))
      : { admitted: [await admitMessage(place, message, options, await idsInPool(place))], leftOut: [] };
  if (leftOut.length > 0) say(describeLeftOut(leftOut), 'yellow');
  if (command && options.at !== undefined)
    return (await import('../../schedules/run-at.js')).runAt(place, stories, command);

  const asList = all || (stories.length > 1 && !options.isOneRequest);
  const exitCode = await start(place, { admitted, leftOut }, limits, { ...options, asList });
  if (!leftOut.some(({ code }) => code === 'refused')) return exitCode;
  // Only a scheduled run gets this far with a refused story, and the schedule passes stdout on to the person.
  print(`${plural(admitted.length, 'story', 'stories')} started.\n${describeLeftOut(leftOut)}`);
  return EXIT_PARTLY_STARTED;
}

async function start(
  place: ProjectFolders,
  choice: Choice,
  limits: Limits,
  options: RunOptions & { asList: boolean },
): Promise<number> {
  const { home, key } = place;
  const { admitted, leftOut } = choice;
  const { all = false, json, asList, scheduled } = options;
  if (admitted.length === 0) {
    say(leftOut.length > 0 ? 'There is no other story to run.' : 'There is no story left to run.');
    if (json) printJson([]);
    return 0;
  }
  const isBatch = all || admitted.length > 1;
  if (isBatch) listAdmitted(admitted);
  await warnOfOverlap(place, admitted);

  return withLink(home, async (link) => {
    await link.start();
    const interrupt = catchInterrupt();
    const mayRejoin = isBatch && !hasLimits(limits) && scheduled === undefined;
    const rejoined = mayRejoin ? await batchUnderWay(place, admitted) : undefined;
    const opened = !rejoined && (isBatch || hasLimits(limits)) ? await openBatch(place, choice, limits) : undefined;
    const batch = rejoined ?? opened;
    const states = await beginAll(place, link, admitted, interrupt, opened);
    const isDetached = options.detach && !interrupt.caught;
    if (isDetached) await sayOutlook(states);
    const followed = isDetached ? { states, exitCode: 0 } : await follow(link, states, { ...options, interrupt });
    if (scheduled !== undefined) return followed.exitCode;
    if (!batch || !isBatch || json) return printOutcome(link, followed, { json, asList });

    say('');
    if (followed.exitCode !== EXIT_INTERRUPTED)
      print(renderDigest(await readDigest(home.dir, batch, await statesOf(home.dir, key, batch))));
    if (isDetached || followed.exitCode === EXIT_INTERRUPTED) say('`storyrun digest` shows how the batch stands.');
    return followed.exitCode;
  });
}
