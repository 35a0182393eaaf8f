import type { ItemStatus } from '../../backlog/delivery.js';
import { briefJson, describeGroup, type BriefJson } from '../../backlog/describe.js';
import { closeFixedBriefs } from '../../backlog/fixed.js';
import { outboxDir, readItems } from '../../backlog/outbox/store.js';
import { sweepNow } from '../../backlog/sync.js';
import { isPolled } from '../../backlog/trackers/trackers.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { loadConfig } from '../../project/config/load.js';
import { trackerSettings } from '../../project/config/tracker.js';
import { findProjectFolders } from '../../run/handle/locate.js';

export default async function sync({ json }: { json?: boolean }): Promise<number> {
  const place = await findProjectFolders();
  const settings = trackerSettings((await loadConfig(place.project)).config, place.project.root);
  const outbox = outboxDir(place.home.dir, place.key);
  await closeFixedBriefs(place.home.dir, place.key);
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
