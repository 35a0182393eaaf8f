import { setTimeout as sleep } from 'node:timers/promises';
import { startOutbound } from '../outbound/start.js';
import { UserError, messageOf } from '../platform/errors.js';
import { exists } from '../platform/files/files.js';
import { say } from '../platform/terminal/output.js';
import type { TrackerSettings } from '../project/config/tracker.js';
import { withLink } from '../run/handle/engine-connection.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { shellEnv } from '../run/handle/shell.js';
import { dueAt } from './delivery.js';
import { readItems } from './outbox/store.js';
import { readTrackerState, requestSweep, sweepRequestFile } from './outbox/sweep-requests.js';

const POLL_MS = 200;
/** This is added to the tracker's own timeouts, since a worker may have to be replaced. */
const PATIENCE_MS = 60_000;

/** Asks the engine to deliver the briefs now, and waits for as long as it makes progress. */
export async function sweepNow(
  { home, key }: ProjectFolders,
  outbox: string,
  settings: TrackerSettings,
): Promise<void> {
  const askedAt = Date.now();
  const order = await withLink(home, async (link) => {
    const { client } = await link.open();
    const name = await requestSweep(outbox, settings, shellEnv(), askedAt);
    await startOutbound({ client, home }, { kind: 'briefs', name: key }).catch((cause: unknown) => {
      throw new UserError(`The engine could not be reached: ${messageOf(cause)}`, {
        next: 'The briefs are kept. Try again.',
        cause,
      });
    });
    return sweepRequestFile(outbox, name);
  });
  for (let left = Infinity; ;) {
    const deadline = Date.now() + PATIENCE_MS + 3 * settings.timeoutMs;
    while (Date.now() < deadline && (await exists(order))) await sleep(POLL_MS);
    if (!(await exists(order))) break;
    const untried = (await readItems(outbox)).filter((item) => dueAt(item, askedAt) === 0).length;
    if (untried >= left) return say('The sweep has not finished. It goes on in the background.', 'yellow');
    left = untried;
  }
  const { problem } = await readTrackerState(outbox);
  if (problem) say(problem, 'yellow');
}
