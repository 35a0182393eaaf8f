import { say } from '../platform/terminal/output.js';
import { formatCost } from '../platform/text.js';
import type { Limits } from '../run/limits/read.js';
import { describeTime } from '../run/view/describe.js';

export function sayLimits(limits: Limits): void {
  const ends = [
    limits.until !== undefined && `after ${describeTime(limits.until)}`,
    limits.maxCostUsd !== undefined && `once ${formatCost(limits.maxCostUsd)} is spent`,
  ].filter(Boolean);
  if (ends.length > 0) say(`No turn starts ${ends.join(', or ')}.`);
}
