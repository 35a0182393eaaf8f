import { describeTaker } from '../fallback.js';
import type { TurnRecord } from '../run/state.js';
import { costOf, describeCost } from '../run/status.js';
import { formatDuration } from '../text.js';
import { formatTokens, sumTokens, type Tokens } from '../tokens.js';
import type { Taker } from '../turn.js';
import { cell, inline, table } from './markdown.js';

const MOST_TURNS = 40;

export interface Spending {
  turns: number;
  seconds: number;
  cost_usd: number | null;
  /** False when a turn's cost is unknown, so that `cost_usd` is only a floor. */
  cost_complete: boolean;
  /** Of all the turns that reported any, and of those among them whose dollars are unknown. */
  tokens: Tokens | null;
  unpriced_tokens: Tokens | null;
}

export interface ReportedTurn extends Pick<TurnRecord, 'step' | 'stage' | 'attempt' | 'ending'> {
  agent: Taker | null;
  seconds: number;
  cost_usd: number | null;
  tokens: Tokens | null;
}

const secondsOf = (ms: number): number => Math.round(ms / 100) / 10;

export function spendingOf(turns: TurnRecord[], ms = turns.reduce((sum, { activeMs }) => sum + activeMs, 0)): Spending {
  const { usd, complete } = costOf(turns);
  return {
    turns: turns.length,
    seconds: secondsOf(ms),
    cost_usd: usd,
    cost_complete: complete,
    tokens: sumTokens(turns.map(({ tokens }) => tokens)),
    unpriced_tokens: sumTokens(turns.map(({ tokens, costUsd }) => (costUsd === null ? tokens : null))),
  };
}

export const turnLogOf = (turns: TurnRecord[]): ReportedTurn[] =>
  turns.map(({ step, stage, attempt, ending, by = null, activeMs, costUsd, tokens = null }) => ({
    step,
    stage,
    attempt,
    ending,
    agent: by,
    seconds: secondsOf(activeMs),
    cost_usd: costUsd,
    tokens,
  }));

/** Dollars where they are known, and tokens for the rest. */
export function describeSpending(spent: Pick<Spending, 'cost_usd' | 'cost_complete' | 'unpriced_tokens'>): string {
  const { cost_usd: usd, cost_complete: complete, unpriced_tokens: tokens } = spent;
  const dollars = describeCost({ usd, complete });
  if (!tokens || tokens.input + tokens.output === 0) return dollars;
  return usd ? `${dollars}, and ${formatTokens(tokens)}` : formatTokens(tokens);
}

/** Who took the turns: a sentence when one agent took them all, else a row for each. */
export function takersSection(log: ReportedTurn[]): string {
  const names = log.map(({ agent }) => (agent ? describeTaker(agent) : ''));
  if (new Set(names).size <= 1) return names[0] ? `The agent for every turn: ${inline(names[0])}.` : '';
  const rows = log.map(({ stage, attempt, ending, seconds, cost_usd, tokens }, at) => [
    `${stage}, attempt ${attempt}`,
    cell(names[at] ?? '', inline),
    ending,
    formatDuration(seconds * 1000),
    describeSpending({ cost_usd, cost_complete: true, unpriced_tokens: cost_usd === null ? tokens : null }),
  ]);
  const more = rows.length > MOST_TURNS ? `\n\nAnd ${rows.length - MOST_TURNS} more, in \`report.json\`.` : '';
  return table(['Turn', 'Agent', 'Ending', 'Time', 'Cost'], rows.slice(0, MOST_TURNS)) + more;
}
