import { formatCost, formatInstant } from '../../platform/text.js';

/** A story that a command passed over: its run has `stopped`, it was `refused`, or that holds for a `dependency`. */
export interface LeftOut {
  id: string;
  code: 'stopped' | 'refused' | 'dependency';
  message: string;
}

/** Stories that were started by one command. They share its limits, and its digest. */
export interface Batch {
  format: 1;
  id: string;
  startedAt: number;
  /** The runs are in the order in which they can be built. `spentUsd` is what each had cost before the batch. */
  runs: { id: string; spentUsd: number }[];
  leftOut?: LeftOut[];
  /** In epoch ms. */
  until?: number;
  maxCostUsd?: number;
  /** Its stories were handed to the pool, and this file is only for the digest. */
  pool?: boolean;
  /** The first time at which none of its runs could move without a person. */
  endedAt?: number;
}

const LIMIT_CODES = ['batch_until', 'batch_max_cost'] as const;
export interface Limit {
  code: (typeof LIMIT_CODES)[number];
  message: string;
}

export const isLimit = (code: string | undefined): boolean => LIMIT_CODES.some((limit) => limit === code);
export const hasLimits = ({ until, maxCostUsd }: Pick<Batch, 'until' | 'maxCostUsd'>): boolean =>
  until !== undefined || maxCostUsd !== undefined;

/** `costOf` gives all that a run has cost. */
export function spentBy({ runs }: Batch, costOf: (id: string) => number | null | undefined): number {
  const sum = runs.reduce((total, { id, spentUsd }) => total + Math.max((costOf(id) ?? 0) - spentUsd, 0), 0);
  return Math.round(sum * 1e6) / 1e6;
}

/** The limit that keeps a turn from starting at the time `at`. */
export function limitOf({ until, maxCostUsd }: Batch, spentUsd: number, at: number): Limit | undefined {
  if (maxCostUsd !== undefined && spentUsd >= maxCostUsd) {
    const message = `Its batch has spent ${formatCost(spentUsd)}, and --max-cost is ${maxCostUsd}, so no new turn starts.`;
    return { code: 'batch_max_cost', message };
  }
  if (until === undefined || at < until) return undefined;
  const time = formatInstant(until);
  return { code: 'batch_until', message: `Its next turn would start after ${time}, which is its batch's --until.` };
}
