import { formatCost, formatDuration } from '../../platform/text.js';
import { DEFAULT_RUN_CAP_USD, type Config } from '../../project/config/schema.js';
import type { EscalationCode } from '../state/hold.js';
import type { Used } from '../state/records.js';

export interface Cap {
  code: EscalationCode;
  message: string;
}

export const timeLeftMs = (used: Used, config: Config): number => config.max_run_seconds * 1000 - used.activeMs;

/** A cap that the person has set counts every turn. The default one counts only what no subscription pays. */
function runAllowance(used: Used, { max_run_cost_usd: cap }: Config): { cap: number; spent: number } {
  if (cap === undefined) return { cap: DEFAULT_RUN_CAP_USD, spent: used.meteredUsd ?? 0 };
  return { cap: cap === 'none' ? Infinity : cap, spent: used.costUsd };
}

/** What a turn may still spend: the smaller of what is left to the run and to the turn. */
export function dollarsLeft(
  used: Used,
  config: Config,
  turn: { cap: number | undefined; spent: number | undefined; subscription: boolean | undefined; isShared?: boolean },
): number | undefined {
  const { cap, spent } = runAllowance(used, config);
  const isFree = turn.subscription && !config.allow_overage && config.max_run_cost_usd === undefined;
  const share = isFree ? Infinity : (cap - spent) / (turn.isShared ? 2 : 1);
  const left = Math.min(share, (turn.cap ?? Infinity) - (turn.spent ?? 0));
  return left === Infinity ? undefined : left;
}

export function timeCap(used: Used, config: Config): Cap | undefined {
  if (timeLeftMs(used, config) > 0) return undefined;
  const message = `The run has worked for ${formatDuration(used.activeMs)}, and max_run_seconds is ${config.max_run_seconds}.`;
  return { code: 'max_run_seconds', message };
}

export function runCostCap(used: Used, config: Config): Cap | undefined {
  const { cap, spent } = runAllowance(used, config);
  if (spent < cap) return undefined;
  const origin = config.max_run_cost_usd === undefined ? ' by default' : '';
  return {
    code: 'max_run_cost_usd',
    message: `The run has spent ${formatCost(spent)}, and max_run_cost_usd is ${cap}${origin}.`,
  };
}

export function turnCostCap(stage: string, spent: number, cap: number | undefined): Cap | undefined {
  if (cap === undefined || spent < cap) return undefined;
  return {
    code: 'max_turn_cost_usd',
    message: `The ${stage}'s turn has spent ${formatCost(spent)}, and max_turn_cost_usd is ${cap}.`,
  };
}
