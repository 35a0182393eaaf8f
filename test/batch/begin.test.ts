import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beginAll, openBatch } from '../../src/batch/begin.js';
import { StoryQueue } from '../../src/batch/queue.js';
import { batchesDir, readBatch } from '../../src/run/limits/store.js';

const home = { dir: mkdtempSync(join(tmpdir(), 'storyrun-begin-')) };
afterAll(() => rmSync(home.dir, { recursive: true }));

it.each([
  ['ends a batch without the stories that Ctrl-C kept from starting', true],
  ['waits for them otherwise', false],
])('%s', async (_name, isInterrupted) => {
  const place = { home, key: `project-${isInterrupted}` } as never;
  const interrupt = { caught: false, release() {} };
  const completed = (id) => ({ id, completed: true, updatedAt: Date.now(), turns: [], steps: [], hold: null }) as never;
  const admitted = ['a', 'b'].map((id) => ({
    id,
    async begin() {
      interrupt.caught = isInterrupted;
      return completed(id);
    },
  }));
  const batch = await openBatch(place, { admitted, leftOut: [] }, {});
  // The worker has read the batch while it was whole.
  const line = await new StoryQueue({ home } as never, place.key).load();
  await beginAll(place, {} as never, admitted, interrupt, batch);
  await line.note(completed('a'));
  const { endedAt } = await readBatch(batchesDir(home.dir, place.key), batch.id);
  expect(endedAt !== undefined).toBe(isInterrupted);
});
