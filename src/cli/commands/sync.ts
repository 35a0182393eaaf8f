import { isPolled } from '../../backlog/trackers/trackers.js';
import { setTimeout as sleep } from 'node:timers/promises';
import { dueAt, type ItemStatus } from '../../backlog/delivery.js';
import { briefJson, describeGroup, type BriefJson } from '../../backlog/describe.js';
import { sweepRequestFile, requestSweep, readTrackerState } from '../../backlog/outbox/sweep-requests.js';
import { outboxDir, readItems } from '../../backlog/outbox/store.js';
import { startOutbound } from '../../outbound/start.js';
import { UserError, messageOf } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { trackerSettings, type TrackerSettings } from '../../project/config/tracker.js';
import { loadConfig } from '../../project/config/load.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders, type ProjectFolders } from '../../run/handle/locate.js';
import { shellEnv } from '../../run/handle/shell.js';

const POLL_MS = 200;
/** This is added to the tracker's own timeouts, since a worker may have to be replaced. */
const PATIENCE_MS = 60_000;

/** Asks the engine to deliver the briefs now, and waits for as long as it makes progress. */
async function sweepNow({ home, key }: ProjectFolders, outbox: string, settings: TrackerSettings): Promise<void> {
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

export default async function sync({ json }: { json?: boolean }): Promise<number> {
  const place = await findProjectFolders();
  const settings = trackerSettings((await loadConfig(place.project)).config, place.project.root);
  const outbox = outboxDir(place.home.dir, place.key);
  const hasWork = (await readItems(outbox)).some(({ receipt, closure }) =>
    receipt ? isPolled(receipt.tracker) && isPolled(settings.tracker) : !closure,
  );
  if (hasWork) await sweepNow(place, outbox, settings);

  const all = (await readItems(outbox, (problem) => say(problem, 'yellow'))).map(briefJson);
  const those = (wanted: ItemStatus): BriefJson[] => all.filter(({ status }) => status === wanted);
  const [filed, pending, stuck] = [those('filed'), those('pending'), those('stuck')];
  if (json) printJson({ filed, pending, stuck });
  else
    print([describeGroup('Filed', filed), describeGroup('Pending', pending), describeGroup('Stuck', stuck)].join('\n'));
  if (stuck.length === 0) return 0;
  say(
    `\n${plural(stuck.length, 'brief is', 'briefs are')} stuck. Fix the cause and run \`storyrun sync\` again, or give one up with \`storyrun briefs --close KEY\`.`,
  );
  return 2;
}
