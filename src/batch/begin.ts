import { say } from '../platform/terminal/output.js';
import type { Interrupt } from '../run/follow/follow.js';
import type { Link } from '../run/handle/engine-connection.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { hasLimits, isLimit, type Batch } from '../run/limits/batch.js';
import type { Limits } from '../run/limits/read.js';
import { batchIds, batchesDir, createBatch, readBatch, saveBatch } from '../run/limits/store.js';
import type { Admitted } from '../run/start/options.js';
import { costOf } from '../run/state/cost.js';
import type { RunState } from '../run/state/state.js';
import type { Choice } from './choose.js';
import { sayLimits } from './say-limits.js';

/** Returns the latest batch if all these stories are still running in it. A new batch would split their cost in two. */
export async function batchUnderWay({ home, key }: ProjectFolders, admitted: Admitted[]): Promise<Batch | undefined> {
  const dir = batchesDir(home.dir, key);
  const latest = (await batchIds(dir)).at(-1);
  const batch = latest === undefined ? undefined : await readBatch(dir, latest).catch(() => undefined);
  const isInHand = ({ id, earlier }: Admitted): boolean =>
    Boolean(earlier && !isLimit(earlier.hold?.code) && batch?.runs.some((run) => run.id === id));
  return batch?.endedAt === undefined && !batch?.pool && admitted.every(isInHand) ? batch : undefined;
}

export async function openBatch(
  { home, key }: ProjectFolders,
  { admitted, leftOut }: Choice,
  limits: Limits,
): Promise<Batch> {
  const runs = admitted.map(({ id, earlier }) => ({ id, spentUsd: costOf(earlier?.turns ?? []).usd ?? 0 }));
  const startedAt = Math.floor(performance.timeOrigin);
  const batch = await createBatch(batchesDir(home.dir, key), { startedAt, runs, leftOut, ...limits });
  sayLimits(limits);
  return batch;
}

/**
 * Starts the stories in order, so that the first gets the first slot. Closing the terminal meanwhile does not cut the
 * list short.
 */
export async function beginAll(
  { home, key }: ProjectFolders,
  link: Link,
  admitted: Admitted[],
  interrupt: Interrupt,
  batch?: Batch,
): Promise<RunState[]> {
  let isHungUp = false;
  const hangUp = (): void => void (isHungUp = true);
  process.on('SIGHUP', hangUp).stderr.on('error', () => {});
  const states: RunState[] = [];
  try {
    for (const admission of admitted) {
      if (interrupt.caught) break;
      states.push(await admission.begin(link, batch && hasLimits(batch) ? batch.id : undefined));
    }
  } finally {
    process.off('SIGHUP', hangUp);
    const left = admitted.slice(states.length).map(({ id }) => id);
    if (left.length > 0 && admitted.length > 1) say(`Not started: ${left.join(' ')}`, 'yellow');
    // Stories that never began are taken out, or the batch would wait for them and send no digest.
    if (left.length > 0 && batch)
      await saveBatch(batchesDir(home.dir, key), { ...batch, runs: batch.runs.slice(0, states.length) });
  }
  if (isHungUp) process.kill(process.pid, 'SIGHUP');
  return states;
}
