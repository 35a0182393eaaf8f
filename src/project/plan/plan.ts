import type { AgentFlags, Origin } from '../config/overrides.js';
import type { BuildOrder } from '../config/build.js';
import { isSameVendor, isVendorAgent, type AgentConfig, type Config, type Effort } from '../config/schema.js';
import { TOKEN_RATES } from '../config/token-rates.js';
import type { Pipeline, Stage } from '../pipelines/schema.js';
import type { Story } from '../stories/schema.js';
import type { Tally } from './tally.js';

/**
 * Everything that a run was approved to work from. It is stored when the run starts, and later edits take effect only
 * when a person runs `resume`.
 */
export interface Plan {
  format: 1;
  story: Story;
  /** Relative to the project; absolute when the file lies outside it. */
  storyFile: string;
  /** The file's text. For a spec that is a folder, the story that it gave, as YAML. */
  storyText: string;
  /** The files of a story in Markdown, which no stage may change. */
  specFiles?: string[];
  /** How many of the story's last criteria are requests that `reopen` made. A frozen plan has none. */
  requests?: number;
  config: Config;
  pipeline: Pipeline;
  /** Templates by file name: every stage's prompt, and the parts that they include. */
  prompts: Record<string, string>;
  standards: { name: string; text: string }[];
  /** The skills that some stage is given, by name. */
  skills?: Record<string, { path: string; text: string }>;
  /** Set by `--pipeline`, and kept when the story is read again. */
  chosenPipeline?: string;
  /** Set by the flags of `run`, and kept in the same way. `config` already has them. */
  agentFlags?: AgentFlags;
  /** The values in `config` that come from those flags or from the person's local config. */
  origins?: Origin[];
  /** The names of all the project's pipelines, one of which a finding may recommend. */
  pipelines: string[];
  /** For a run that only reads. `story` then holds no more than its id and title. */
  taskRun?: TaskRun;
  /** Set for a build. `story` then holds only its id and title. */
  build?: BuildOrder;
}

/**
 * Converts a plan that an earlier release stored, in which `taskRun` was named `errand`. A plan with no `sandbox`
 * belongs to a run that began without one.
 */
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
  /** Each task gets one turn. Its prompt gets `text` as {{task}}, and `paths` are the files that it is about. */
  tasks: { stage: string; title: string; text: string; paths?: string[] }[];
  /** Findings are shown and not filed. */
  dryRun?: boolean;
  /** For a task that plans a story. */
  terms?: DraftRules;
  /** For an analysis: the runs to analyse, and their failures. */
  tally?: Tally;
}

interface StageSettings {
  agent: AgentConfig;
  model: string | undefined;
  effort: Effort;
  maxReruns: number;
  maxTurnCostUsd: number | undefined;
}

export function settingsFor(config: Config, stage: Stage): StageSettings {
  const own = config.stages[stage.name] ?? {};
  const agent = own.agent ?? config.agent;
  // The config's `model` is for its own agent. Another vendor's CLI would not know that name.
  const sharesModel = isSameVendor(agent, config.agent) || !isVendorAgent(agent);
  return {
    agent,
    model: own.model ?? agent.model ?? (sharesModel ? config.model : undefined),
    effort: own.effort ?? config.effort ?? stage.effort,
    maxReruns: own.max_reruns ?? stage.max_reruns,
    maxTurnCostUsd: own.max_turn_cost_usd ?? config.max_turn_cost_usd,
  };
}

export const skillsOf = (config: Config, stage: Stage): string[] => [
  ...new Set([...(stage.skills ?? []), ...(config.stages[stage.name]?.skills ?? [])]),
];

/** The rules that a story drafted by an agent is checked against. */
export interface DraftRules {
  config: Config;
  pipeline: Pipeline;
  /** The ids of the checklist's questions. */
  questions: string[];
  /** A person is there to give reasons and waivers. */
  attended: boolean;
  /** The request's own criteria, each of which must be in exactly one story. */
  criteria?: string[];
  /** The ids of the project's stories, which a split may depend on. */
  stories?: string[];
}
