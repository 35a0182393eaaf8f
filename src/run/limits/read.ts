import { UserError } from '../../platform/errors.js';
import type { ProjectFolders } from '../handle/locate.js';
import { costOf } from '../state/cost.js';
import type { RunState } from '../state/state.js';
import { isLimit, limitOf, spentBy, type Batch } from './batch.js';
import { batchesDir, readBatch, statesOf } from './store.js';

export interface LimitOptions {
  until?: string;
  maxCost?: string;
}

export type Limits = Pick<Batch, 'until' | 'maxCostUsd'>;

/** `--until` counts `from` the batch's start. */
export async function readLimits({ until, maxCost }: LimitOptions, from: number = Date.now()): Promise<Limits> {
  const maxCostUsd = maxCost === undefined ? undefined : Number(/^\$?(\d*\.?\d+)$/.exec(maxCost.trim())?.[1]);
  if (maxCostUsd !== undefined && !(maxCostUsd > 0)) {
    throw new UserError(`--max-cost takes an amount of dollars above 0, not ${JSON.stringify(maxCost)}.`, {
      next: 'For example: --max-cost 40',
    });
  }
  if (until === undefined) return { maxCostUsd };
  const { parseTime } = await import('../../platform/time.js');
  return { until: parseTime('--until', until, from), maxCostUsd };
}

/** A person who resumes a run after its batch has reached a limit wants it to go on all the same. */
export async function isPastLimit({ home, key }: ProjectFolders, state: RunState): Promise<boolean> {
  if (state.batch === undefined) return false;
  const batch = await readBatch(batchesDir(home.dir, key), state.batch).catch(() => undefined);
  if (!batch || isLimit(state.hold?.code)) return true;
  const costs = new Map((await statesOf(home.dir, key, batch)).map(({ id, turns }) => [id, costOf(turns).usd]));
  const spent = spentBy(batch, (id) => costs.get(id));
  return limitOf(batch, spent, Date.now()) !== undefined;
}
