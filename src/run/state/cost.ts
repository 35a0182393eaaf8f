import { formatCost } from '../../platform/text.js';
import type { RunState } from './state.js';

export interface Cost {
  /** Null when turns have run and none reported a cost. */
  usd: number | null;
  /** False when some turn's cost is unknown or estimated. */
  complete: boolean;
  estimated?: boolean;
}

export function costOf(turns: RunState['turns']): Cost {
  const known = turns.flatMap(({ costUsd }) => costUsd ?? []);
  const complete = turns.every(
    ({ costUsd, ending, tokens }) =>
      costUsd !== null || (tokens ? tokens.output === 0 : ending === 'no-capacity' || ending === 'conversation-gone'),
  );
  const sum = Math.round(known.reduce((total, cost) => total + cost, 0) * 1e6) / 1e6;
  if (turns.some(({ estimated }) => estimated)) return { usd: sum, complete: false, estimated: true };
  return { usd: known.length === 0 && !complete ? null : sum, complete };
}

export const describeCost = ({ usd, complete, estimated }: Cost): string =>
  complete || usd === null ? formatCost(usd) : `${estimated ? 'about' : 'at least'} ${formatCost(usd)}`;

/** A cost as JSON shows it. */
export interface CostFields {
  /** Null when no turn reported a cost. */
  cost_usd: number | null;
  /** False when some turn's cost is unknown or estimated. */
  cost_complete: boolean;
  /** Some turn's cost was worked out from its tokens. */
  cost_estimated: boolean;
}

export const costFields = ({ usd, complete, estimated = false }: Cost): CostFields => ({
  cost_usd: usd,
  cost_complete: complete,
  cost_estimated: estimated,
});

export const costIn = (fields: CostFields): Cost => ({
  usd: fields.cost_usd,
  complete: fields.cost_complete,
  estimated: fields.cost_estimated,
});
