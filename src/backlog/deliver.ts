import { join } from 'node:path';
import { briefsPolicy, type Deliverer } from '../outbound/protocol.js';
import { startOutbound } from '../outbound/start.js';
import { messageOf } from '../platform/errors.js';
import { listFolder } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import { KeyedMutex } from '../platform/keyed-mutex.js';
import { plural } from '../platform/text.js';
import { trackerSettings } from '../project/config/tracker.js';
import type { StepContext } from '../run/steps/context.js';
import { statusOfItem, type Item, type ItemStatus } from './delivery.js';
import { closeFixedBriefs, noteFix } from './fixed.js';
import { outboxDir, readItems } from './outbox/store.js';
import { hasSweepRequests, readSweepRequests, requestSweep } from './outbox/sweep-requests.js';
import { hasRepeats, readClosures, sweep } from './sweep.js';
import { isPolled } from './trackers/trackers.js';

/** Allows one sweep at a time in each outbox. */
const locks = new KeyedMutex();

const count = (items: Item[], status: ItemStatus): number =>
  items.filter((item) => statusOfItem(item) === status).length;

export const briefsDeliverer = (home: Home): Deliverer => ({
  async pending() {
    const projects = await listFolder(join(home.dir, 'outbox'));
    const requested = await Promise.all(projects.map((project) => hasSweepRequests(outboxDir(home.dir, project))));
    return projects.filter((_project, index) => requested[index]);
  },
  policy: async (project) =>
    briefsPolicy((await readSweepRequests(outboxDir(home.dir, project))).request?.settings.retryMs),
  deliver(project, { waitMs }) {
    const outbox = outboxDir(home.dir, project);
    return locks.runExclusive(outbox, async () => {
      const round = { startedAt: Date.now(), waitMs };
      let dueInMs;
      do dueInMs = await sweep(outbox, round);
      while (dueInMs === 0);
      // This is the policy's wait, unless the tracker asks for a longer one or an earlier attempt set another time for
      // a brief.
      if (dueInMs !== null) return { status: 'later', waitMs: dueInMs };
      return { status: count(await readItems(outbox), 'stuck') > 0 ? 'needs-person' : 'delivered' };
    });
  },
});

/** Starts the delivery of pending briefs, and learns which issues have been closed. It never fails or delays a run. */
export async function syncBriefs({ engine, state, plan, config, env, outbox, step }: StepContext): Promise<void> {
  try {
    const project = state.workflowId.split('/')[0] ?? '';
    await noteFix(outbox, plan.story.brief_key, state.id);
    await closeFixedBriefs(engine.home.dir, project);
    const settings = trackerSettings(config, state.where.root);
    const items = await readItems(outbox);
    const stuck = count(items, 'stuck');
    if (stuck > 0)
      await step.note(
        `${plural(stuck, 'backlog item is', 'backlog items are')} stuck on the way to the tracker; \`storyrun sync\` says why`,
      );
    if (count(items, 'pending') > 0 || (await hasRepeats(outbox, settings, items))) {
      await requestSweep(outbox, settings, env);
      await startOutbound(engine, { kind: 'briefs', name: project });
    } else if (isPolled(settings.tracker))
      // Reading delivers nothing, so it needs no workflow. If it fails, the next run reads again.
      locks.runExclusive(outbox, () => readClosures(outbox, { settings, env })).catch(() => {});
  } catch (error) {
    await step.note(
      `The backlog items are kept, but their delivery could not be started (${messageOf(error)}); \`storyrun sync\` starts it`,
    );
  }
}
