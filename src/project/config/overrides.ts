// Lays a person's own choice of agent, model and caps over the project's config.
import { UserError } from '../../platform/errors.js';
import {
  VENDOR_DRIVERS,
  effortSchema,
  isSameVendor,
  isVendorAgent,
  type AgentConfig,
  type Config,
  type Effort,
} from './schema.js';

/** These keys say who works and how much may be spent. None of them changes what the gates prove. */
export const OWN_KEYS = [
  'agent',
  'model',
  'effort',
  'fallback_agent',
  'fallback_after_seconds',
  'max_retries',
  'max_run_seconds',
  'max_run_cost_usd',
  'max_turn_cost_usd',
  'usd_per_million_tokens',
  'max_parallel_stories',
  'capacity_reserve',
  'allow_overage',
] as const;
export const OWN_STAGE_KEYS = ['agent', 'model', 'effort', 'fallback_agent', 'max_turn_cost_usd'] as const;

type StageSettings = Config['stages'][string];

export type Overrides = Partial<Pick<Config, (typeof OWN_KEYS)[number]>> & {
  stages?: Record<string, Pick<StageSettings, (typeof OWN_STAGE_KEYS)[number]>>;
};

/** The flags of `run`. `agent` is a driver's name. */
export interface AgentFlags {
  agent?: string;
  model?: string;
  effort?: Effort;
}

/** A value that is not the project's, for showing where it came from. */
export interface Origin {
  key: string;
  value: string;
  from: string;
}

/** A model's name means nothing to another vendor, so a change of driver drops it. */
function withAgent(config: Config, agent: AgentConfig): void {
  for (const stage of Object.values(config.stages)) {
    const isSame = isSameVendor(stage.agent ?? config.agent, agent);
    stage.model = isSame ? (stage.model ?? stage.agent?.model) : undefined;
    delete stage.agent;
  }
  const isSame = isSameVendor(config.agent, agent);
  config.model = isSame ? (config.agent.model ?? config.model) : undefined;
  config.agent = { ...agent };
}

function withModel(config: Config, model: string): void {
  config.model = model;
  delete config.agent.model;
  for (const stage of Object.values(config.stages)) {
    if (stage.agent && isVendorAgent(stage.agent) && !isSameVendor(stage.agent, config.agent)) continue;
    delete stage.model;
    delete stage.agent?.model;
  }
}

/** A value for all stages also replaces what `project` says of single stages, or it would not hold for them all. */
export function withOverrides(project: Config, { agent, model, stages = {}, ...rest }: Overrides): Config {
  const config = { ...structuredClone(project), ...rest };
  if (agent) withAgent(config, agent);
  if (model) withModel(config, model);
  for (const key of OWN_STAGE_KEYS)
    if (key in rest) for (const stage of Object.values(config.stages)) delete stage[key];
  for (const [name, own] of Object.entries(stages)) {
    const stage = config.stages[name] ?? {};
    if (own.agent && (own.agent.model || !isSameVendor(own.agent, stage.agent ?? config.agent))) delete stage.model;
    config.stages[name] = { ...stage, ...own };
  }
  return config;
}

/** Takes the flags from a command's options, and refuses a value that no config could make right. */
export function readAgentFlags({
  agent,
  model,
  effort,
}: { [flag in keyof AgentFlags]?: string }): AgentFlags | undefined {
  const refuse = (flag: string, value: string, next: string): never => {
    throw new UserError(`--${flag} cannot be ${JSON.stringify(value)}.`, { next });
  };
  const drivers: string[] = [...VENDOR_DRIVERS, 'acp', 'command'];
  if (agent !== undefined && !drivers.includes(agent)) refuse('agent', agent, `Use one of: ${drivers.join(', ')}.`);
  if (model !== undefined && !/^[^\s\p{Cc}-][^\s\p{Cc}]*$/u.test(model))
    refuse('model', model, "Give a model's name as the agent knows it, such as sonnet.");
  if (effort !== undefined && !effortSchema.safeParse(effort).success)
    refuse('effort', effort, `Use one of: ${effortSchema.options.join(', ')}.`);
  const given = Object.entries({ agent, model, effort }).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

/** The flags that hold once a run is given `later` ones. An earlier model goes with the agent that it was for. */
export function mergeAgentFlags(
  earlier: AgentFlags | undefined,
  later: AgentFlags | undefined,
): AgentFlags | undefined {
  if (!earlier || !later) return later ?? earlier;
  const { model, ...rest } = earlier;
  return { ...rest, ...(model && (later.agent ?? earlier.agent) === earlier.agent && { model }), ...later };
}

/** The config's own entry for a driver is preferred, since it may name a wrapper. */
function agentNamed(config: Config, driver: string): AgentConfig {
  const ofStages = Object.values(config.stages).flatMap(({ agent, fallback_agent }) => [agent, fallback_agent]);
  const known = [config.agent, config.fallback_agent, ...ofStages].find((agent) => agent?.driver === driver);
  const vendor = VENDOR_DRIVERS.find((name) => name === driver);
  const agent = known ?? (vendor && { driver: vendor });
  if (agent) return agent;
  throw new UserError(`--agent ${driver} needs a program, and the config names none.`, {
    next: `Write \`agent: { driver: ${driver}, command: [PROGRAM] }\` in .harness/config.local.yaml.`,
  });
}

export function withAgentFlags(
  { config, origins }: { config: Config; origins: Origin[] },
  flags: AgentFlags | undefined,
): { config: Config; origins: Origin[] } {
  if (!flags) return { config, origins };
  const { agent: driver, ...rest } = flags;
  const agent = driver === undefined ? undefined : agentNamed(config, driver);
  const replaced = [...Object.keys(flags), ...(agent && agent.driver !== config.agent.driver ? ['model'] : [])];
  return {
    config: withOverrides(config, { ...rest, agent }),
    origins: [
      ...Object.entries(flags).map(([key, value]) => ({ key, value: String(value), from: `--${key}` })),
      ...origins.filter(({ key }) => !replaced.includes(key.split('.').at(-1) ?? '')),
    ],
  };
}

export const describeOrigins = (origins: Origin[] = []): string =>
  [...new Set(origins.map(({ from }) => from))]
    .map((source) => {
      const values = origins.filter(({ from }) => from === source).map(({ key, value }) => `${key}: ${value}`);
      return `${values.join(', ')} (from ${source})`;
    })
    .join('; ');
