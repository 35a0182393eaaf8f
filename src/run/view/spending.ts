import { formatTokens, sumTokens, type Tokens } from '../../agents/accounts/tokens.js';
import type { TurnAgent } from '../../agents/turn-report.js';
import { cell, inline, table } from '../../platform/markdown/escape.js';
import { formatDuration } from '../../platform/text.js';
import { costFields, costIn, costOf, describeCost, type CostFields } from '../state/cost.js';
import type { TurnRecord } from '../state/records.js';
import { describeAgent } from '../transitions/fallback.js';

const MOST_TURNS = 40;

export interface Spending extends CostFields {
  turns: number;
  seconds: number;
  /** `tokens` counts every turn that reported any, and `unpriced_tokens` those whose cost is unknown or estimated. */
  tokens: Tokens | null;
  unpriced_tokens: Tokens | null;
}

export interface ReportedTurn extends Pick<TurnRecord, 'step' | 'stage' | 'attempt' | 'ending'> {
  agent: TurnAgent | null;
  seconds: number;
  cost_usd: number | null;
  cost_estimated: boolean;
  tokens: Tokens | null;
}

const secondsOf = (ms: number): number => Math.round(ms / 100) / 10;

export function spendingOf(turns: TurnRecord[], ms = turns.reduce((sum, { activeMs }) => sum + activeMs, 0)): Spending {
  return {
    turns: turns.length,
    seconds: secondsOf(ms),
    ...costFields(costOf(turns)),
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    unpriced_tokens: sumTokens(
      turns.map(({ tokens, costUsd, estimated }) => (costUsd === null || estimated ? tokens : null)),
    ),
  };
}

export const turnLogOf = (turns: TurnRecord[]): ReportedTurn[] =>
  turns.map(({ step, stage, attempt, ending, by = null, activeMs, costUsd, estimated = false, tokens = null }) => ({
    step,
    stage,
    attempt,
    ending,
    agent: by,
    seconds: secondsOf(activeMs),
    cost_usd: costUsd,
    cost_estimated: estimated,
    tokens,
  }));

/** Dollars where they are known, and tokens for the rest. */
export function describeSpending(spent: CostFields & Pick<Spending, 'unpriced_tokens'>): string {
  const { cost_usd: usd, unpriced_tokens: tokens } = spent;
  const dollars = describeCost(costIn(spent));
  if (!tokens || tokens.input + tokens.output === 0) return dollars;
  if (spent.cost_estimated) return `${dollars}, with an estimate for ${formatTokens(tokens)}`;
  return usd ? `${dollars}, and ${formatTokens(tokens)}` : formatTokens(tokens);
}

/** Says which agents took the turns: in a sentence when one took them all, or else with a row for each turn. */
export function agentsSection(log: ReportedTurn[]): string {
  const names = log.map(({ agent }) => (agent ? describeAgent(agent) : ''));
  if (new Set(names).size <= 1) return names[0] ? `Every turn was taken by the agent ${inline(names[0])}.` : '';
  const rows = log.map(({ stage, attempt, ending, seconds, cost_usd, cost_estimated, tokens }, at) => [
    `${stage}, attempt ${attempt}`,
    cell(names[at] ?? '', inline),
    ending,
    formatDuration(seconds * 1000),
    describeSpending({
      cost_usd,
      cost_complete: !cost_estimated,
      cost_estimated,
      unpriced_tokens: cost_usd === null ? tokens : null,
    }),
  ]);
  const more = rows.length > MOST_TURNS ? `\n\nAnd ${rows.length - MOST_TURNS} more, in \`report.json\`.` : '';
  return table(['Turn', 'Agent', 'Ending', 'Time', 'Cost'], rows.slice(0, MOST_TURNS)) + more;
}
