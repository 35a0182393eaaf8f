// Decides which agent takes a turn: the stage's own, or its fallback.
import type { Wait } from '../../agents/accounts/capacity.js';
import { knownAgent } from '../../agents/drivers/acp/known.js';
import type { TurnAgent } from '../../agents/turn-report.js';
import type { AgentConfig, Config } from '../../project/config/schema.js';
import type { Stage } from '../../project/pipelines/schema.js';
import { settingsFor } from '../../project/plan/plan.js';
import type { TurnWork } from '../state/steps.js';

export interface AgentChoice {
  agent: AgentConfig;
  by: TurnAgent;
}

function turnAgent({ driver, command }: AgentConfig, model: string | undefined, fallback: boolean): TurnAgent {
  const name = driver === 'acp' && knownAgent(command)?.name;
  return { driver, model: model ?? null, fallback, ...(name && { name }) };
}

/** The stage's own agent, then its fallback if it has one. */
export function choicesFor(config: Config, stage: Stage): [own: AgentChoice, fallback?: AgentChoice] {
  const { agent, model } = settingsFor(config, stage);
  const own = { agent, by: turnAgent(agent, model, false) };
  const other = config.stages[stage.name]?.fallback_agent ?? config.fallback_agent;
  if (!other) return [own];
  return [own, { agent: other, by: turnAgent(other, other.model, true) }];
}

/** Every agent that may take a turn in these stages, once each. */
export function agentsOf(config: Config, stages: Stage[]): AgentChoice[] {
  const all = stages.flatMap((stage) => choicesFor(config, stage).flatMap((choice) => choice ?? []));
  const ordered = all.sort((a, b) => Number(a.by.fallback) - Number(b.by.fallback));
  const program = ({ agent }: AgentChoice): string => JSON.stringify([agent.driver, agent.command]);
  return ordered.filter((choice) => ordered.find((other) => program(other) === program(choice)) === choice);
}

/** When the fallback is due: once the wait has lasted the set time, and at once if it is known that it will. */
export function takeoverAt({ since, until, isCertain }: Wait, config: Config): number {
  const due = since + config.fallback_after_seconds * 1000;
  return isCertain && until > due ? since : due;
}

/** The turn as `by` can take it: a conversation is resumed only by the agent that began it. */
export function asTakenBy<T extends TurnWork>(work: T, by: TurnAgent | undefined): T {
  const began = work.resumes?.by;
  if (!began || !by || (began.driver === by.driver && began.name === by.name && began.fallback === by.fallback))
    return work;
  const situation = `Another agent began this stage, and you take over from it. ${work.situation ?? ''}`.trim();
  return { ...work, resumes: undefined, situation };
}

export const describeAgent = ({ driver, name = driver, model, fallback }: TurnAgent): string =>
  `${name}${model ? ` (${model})` : ''}${fallback ? ', the fallback' : ''}`;
