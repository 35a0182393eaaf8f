import { renderDigest } from '../../core/batch/digest.js';
import { UserError, messageOf } from '../../core/errors.js';
import { batchIds, batchesDir, readBatch } from '../../host/runs/batches.js';
import { readDigest, statesOf } from '../../host/runs/digest.js';
import { print, printJson, say } from '../output.js';
import { checkOn } from '../runs/health.js';
import { withLink } from '../runs/link.js';
import { findPlace } from '../runs/locate.js';

const SAME_NIGHT_MS = 18 * 3600_000;

export default async function digest(wanted: string | undefined, options: { json?: boolean }): Promise<void> {
  const place = await findPlace();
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
        await import('../far/survey.js')
      ).statesInPool(
        place,
        batch.runs.map(({ id }) => id),
      )
    : await statesOf(home.dir, key, batch, (problem) => say(messageOf(problem), 'yellow'));
  const found = await readDigest(home.dir, batch, states);
  if (options.json) printJson(found);
  else print(renderDigest(found));

  // After a reboot, what is under way has no engine until somebody looks.
  await withLink(home, async (link) => {
    for (const state of states.filter(({ line }) => line?.hasSlot)) {
      const { trouble } = await checkOn({ ...place, state, recordOnly: false }, link);
      if (trouble) say(`${state.id}: ${trouble.message}`, 'red');
    }
  });
  const previous = ids[ids.indexOf(batch.id) - 1];
  const before = previous ? await readBatch(dir, previous).catch(() => undefined) : undefined;
  if (before && batch.startedAt - before.startedAt < SAME_NIGHT_MS)
    say(`\n\`storyrun digest ${before.id}\` shows the batch before this one.`);
}
