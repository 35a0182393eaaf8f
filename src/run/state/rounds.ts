// A round is a reopening or a refresh that storyrun starts by itself, for a pull request that it follows.
import type { Plan } from '../../project/plan/plan.js';
import type { Round, RoundRecord, Source } from './records.js';
import type { RunState } from './state.js';

export const nextRound = ({ rounds = [] }: RunState): number => rounds.length + 1;

export const roundUnderWay = ({ rounds, completed }: RunState): RoundRecord | undefined =>
  !completed && rounds?.at(-1)?.turnsAtEnd === undefined ? rounds?.at(-1) : undefined;

/** A refresh that needed no agent is free, so it does not count. */
export const paidRounds = ({ rounds = [], turns }: RunState): number =>
  rounds.filter((round) => (round.turnsAtEnd ?? turns.length) > round.turns).length;

/** Notes the start of a round, or with none, that what begins now is the person's own request. */
export function noteRound(state: RunState, round: Round | undefined): void {
  const last = state.rounds?.at(-1);
  if (last) last.turnsAtEnd ??= state.turns.length;
  for (const { source } of state.messages) delete source?.details;
  if (round) (state.rounds ??= []).push({ title: round.title, refresh: round.refresh, turns: state.turns.length });
}

/** Each request from the pull request, with its number among the criteria. */
export const pointsOf = ({ messages }: RunState, plan: Plan): { source: Source; criterion: number }[] =>
  messages
    .filter(({ via }) => via === 'reopen')
    .flatMap(({ source }, at) => {
      const own = plan.story.acceptance_criteria.length - (plan.requests ?? 0);
      return source ? { source, criterion: own + at + 1 } : [];
    });
