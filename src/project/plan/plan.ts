import type { BuildOrder } from '../config/build.js';
import type { AgentConfig, Config, Effort } from '../config/schema.js';
import { TOKEN_RATES } from '../config/token-rates.js';
import type { Pipeline, Stage } from '../pipelines/schema.js';
import type { Story } from '../stories/schema.js';
import type { Tally } from './tally.js';

/** Everything that a run was approved to work from. It is frozen at the start, and again only by a person's `resume`. */
export interface Plan {
  format: 1;
  story: Story;
  /** Relative to the project; absolute when the file lies outside it. */
  storyFile: string;
  storyText: string;
  config: Config;
  pipeline: Pipeline;
  /** Templates by file name: every stage's prompt, and the parts that they include. */
  prompts: Record<string, string>;
  standards: { name: string; text: string }[];
  /** The skills that some stage is given, by name. */
  skills?: Record<string, { path: string; text: string }>;
  /** Set by `--pipeline`, and kept when the story is read again. */
  chosenPipeline?: string;
  /** The names of all the project's pipelines, one of which a finding may recommend. */
  pipelines: string[];
  /** For a run that only reads. `story` then holds no more than its id and title. */
  taskRun?: TaskRun;
  /** For a build, whose `story` is as bare. */
  build?: BuildOrder;
}

/** A plan as an earlier release froze it. With no `sandbox`, its run began without one. */
export const upgradePlan = ({ errand, ...plan }: Plan & { errand?: TaskRun }): Plan => ({
  ...plan,
  ...(errand && { taskRun: errand }),
  config: {
    ...plan.config,
    sandbox: plan.config.sandbox ?? 'none',
    usd_per_million_tokens: plan.config.usd_per_million_tokens ?? TOKEN_RATES,
  },
});

export interface TaskRun {
  /** A turn for each. Its prompt gets `text` as {{task}}; `paths` are the files that it is about. */
  tasks: { stage: string; title: string; text: string; paths?: string[] }[];
  /** Findings are shown and not filed. */
  dryRun?: boolean;
  /** For a task that plans a story. */
  terms?: Terms;
  /** For an analysis: the runs that it is of, and their failures. */
  tally?: Tally;
}

export interface StageSettings {
  agent: AgentConfig;
  model: string | undefined;
  effort: Effort;
  maxReruns: number;
  maxTurnCostUsd: number | undefined;
}

export function settingsFor(config: Config, stage: Stage): StageSettings {
  const own = config.stages[stage.name] ?? {};
  const agent = own.agent ?? config.agent;
  // One vendor's model means nothing to another's CLI.
  const sharesModel = agent.driver === config.agent.driver || agent.driver === 'command';
  return {
    agent,
    model: own.model ?? agent.model ?? (sharesModel ? config.model : undefined),
    effort: own.effort ?? stage.effort,
    maxReruns: own.max_reruns ?? stage.max_reruns,
    maxTurnCostUsd: own.max_turn_cost_usd ?? config.max_turn_cost_usd,
  };
}

export const skillsOf = (config: Config, stage: Stage): string[] => [
  ...new Set([...(stage.skills ?? []), ...(config.stages[stage.name]?.skills ?? [])]),
];

/** What a planned story is held to. */
export interface Terms {
  config: Config;
  pipeline: Pipeline;
  /** The ids of the checklist's questions. */
  questions: string[];
  /** A person is there to give reasons and waivers. */
  attended: boolean;
}
