import { renderDigest } from '../../batch/digest.js';
import { readDigest } from '../../batch/read-digest.js';
import { UserError, messageOf } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { checkHealth } from '../../run/handle/health.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { batchIds, batchesDir, readBatch, statesOf } from '../../run/limits/store.js';

const SAME_NIGHT_MS = 18 * 3600_000;

export default async function digest(wanted: string | undefined, options: { json?: boolean }): Promise<void> {
  const place = await findProjectFolders();
  const { home, key } = place;
  const dir = batchesDir(home.dir, key);
  const ids = await batchIds(dir);
  const id = ids.findLast((other) => wanted === undefined || other === wanted);
  const batch = id && (await readBatch(dir, id));
  if (!batch) {
    throw new UserError(
      wanted ? `There is no batch ${JSON.stringify(wanted)}.` : 'This project has had no batch yet.',
      {
        next: ids.length > 0 ? `The latest is ${ids.at(-1)}.` : '`storyrun run --all` starts one.',
      },
    );
  }
  const states = batch.pool
    ? await (
        await import('../../pool/client/states.js')
      ).statesInPool(
        place,
        batch.runs.map(({ id }) => id),
      )
    : await statesOf(home.dir, key, batch, (problem) => say(messageOf(problem), 'yellow'));
  const found = await readDigest(home.dir, batch, states);
  if (options.json) printJson(found);
  else print(renderDigest(found));

  // After a reboot the engine is down, and this check restarts it for the runs that are under way.
  await withLink(home, async (link) => {
    for (const state of states.filter(({ queueing }) => queueing?.hasSlot)) {
      const { trouble } = await checkHealth({ ...place, state, recordOnly: false }, link);
      if (trouble) say(`${state.id}: ${trouble.message}`, 'red');
    }
  });
  const previous = ids[ids.indexOf(batch.id) - 1];
  const before = previous ? await readBatch(dir, previous).catch(() => undefined) : undefined;
  if (before && batch.startedAt - before.startedAt < SAME_NIGHT_MS)
    say(`\n\`storyrun digest ${before.id}\` shows the batch before this one.`);
}
