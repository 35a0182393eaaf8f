import type { Command } from 'commander';
import { hasLimits } from '../../core/batch/batch.js';
import { renderDigest } from '../../core/batch/digest.js';
import { UserError } from '../../core/errors.js';
import { readDigest } from '../../host/runs/digest.js';
import { beginAll, openBatch } from '../batch/begin.js';
import { admitAll, listAdmitted, openStories, warnOfOverlap } from '../batch/choose.js';
import { type LimitOptions, readLimits } from '../batch/limits.js';
import { EXIT_INTERRUPTED } from '../follow/endings.js';
import { refuseThoseInPool } from '../far/find.js';
import { catchInterrupt, follow, printOutcome } from '../follow/follow.js';
import { print, printJson, say } from '../output.js';
import { withLink } from '../runs/link.js';
import { findPlace } from '../runs/locate.js';
import { admitMessage } from '../runs/quick.js';
import type { StartOptions } from '../runs/start.js';

interface RunOptions extends StartOptions, LimitOptions {
  all?: boolean;
  at?: string;
  message?: string;
  detach?: boolean;
  pool?: boolean;
  wait: boolean;
  json?: boolean;
}

export default async function run(stories: string[], options: RunOptions, command?: Command): Promise<number> {
  if (options.pool) return (await import('../far/run.js')).runInPool(stories, options);
  const { all = false, message, json } = options;
  if ([stories.length > 0, all, message !== undefined].filter(Boolean).length !== 1)
    throw new UserError('Give either stories or -m TEXT, or --all.', {
      next: 'For example: storyrun run story-001, or storyrun run -m "Trim the title"',
    });
  const limits = await readLimits(options.at === undefined ? options : { maxCost: options.maxCost });
  const place = await findPlace();
  const admitted =
    message === undefined
      ? await admitAll(place, all ? await openStories(place, options) : stories, options)
      : [await admitMessage(place, message, options)];
  if (command && options.at !== undefined) return (await import('../schedules/run-at.js')).runAt(place, stories, command);
  if (admitted.length === 0) {
    say('There is no story left to run.');
    if (json) printJson([]);
    return 0;
  }
  await refuseThoseInPool(
    place,
    admitted.map(({ id }) => id),
  );
  const isBatch = all || admitted.length > 1;
  if (isBatch) listAdmitted(admitted);
  await warnOfOverlap(place, admitted);

  return withLink(place.home, async (link) => {
    await link.open();
    const interrupt = catchInterrupt();
    const batch = isBatch || hasLimits(limits) ? await openBatch(place, admitted, limits) : undefined;
    const states = await beginAll(link, admitted, interrupt, batch);
    const isDetached = options.detach && !interrupt.caught;
    const followed = isDetached ? { states, exitCode: 0 } : await follow(link, states, { ...options, interrupt });
    if (!batch || !isBatch || json) return printOutcome(link, followed, { json, asList: all || stories.length > 1 });

    say('');
    if (followed.exitCode !== EXIT_INTERRUPTED) print(renderDigest(await readDigest(batch, followed.states)));
    if (isDetached || followed.exitCode === EXIT_INTERRUPTED) say('`storyrun digest` shows how the batch stands.');
    return followed.exitCode;
  });
}
