import { z } from 'zod';
import { sandboxSchema } from '../../platform/sandbox/settings.js';
import { buildSettingsSchema } from './build.js';
import { forgeSchema, repositoryName, serverUrl } from './forge.js';
import { mcpServersSchema } from './mcp.js';
import { notifySchema } from './notify.js';
import { TOKEN_RATES } from './token-rates.js';
import { triageSchema } from './triage.js';
import { watcherSchema } from './watcher.js';

const text = z.string().trim().min(1);
const texts = z.array(text);
const seconds = z.number().positive();
const dollars = z.number().nonnegative();

export const effortSchema = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof effortSchema>;

/**
 * The drivers for a vendor's own CLI, whose program has the driver's name unless `command` gives another. The drivers
 * depend on this folder, so their names are repeated here. The type checker demands an entry in
 * src/agents/drivers/index.ts for each name.
 */
export const VENDOR_DRIVERS = ['claude', 'codex'] as const;

const agentSchema = z.discriminatedUnion('driver', [
  z.strictObject({ driver: z.enum(VENDOR_DRIVERS), command: texts.min(1).optional(), model: text.optional() }),
  z.strictObject({ driver: z.enum(['acp', 'command']), command: texts.min(1), model: text.optional() }),
]);
export type AgentConfig = z.infer<typeof agentSchema>;

/** Whether the agent is a vendor's CLI, and not a program that the person supplies. */
export const isVendorAgent = ({ driver }: AgentConfig): boolean => driver !== 'command';

/** Whether a model's name means the same to both. Each command of the `acp` driver may be another vendor's. */
export const isSameVendor = (one: AgentConfig, other: AgentConfig): boolean =>
  one.driver === other.driver && (one.driver !== 'acp' || String(one.command) === String(other.command));

export const guardRulesSchema = z.strictObject({
  deny_commands: texts.default([]).describe('Commands to refuse, by their first words, such as "npm publish"'),
  deny_paths: texts.default([]).describe('Paths in the worktree to refuse writes to'),
});
export type GuardRules = z.infer<typeof guardRulesSchema>;

export const skillName = z.string().regex(/^\w[\w.-]*$/, 'the name of a folder or Markdown file in .harness/skills/');

export const stageSettingsSchema = z.strictObject({
  agent: agentSchema.optional(),
  fallback_agent: agentSchema.optional(),
  model: text.optional(),
  effort: effortSchema.optional(),
  max_reruns: z.int().nonnegative().optional(),
  max_turn_cost_usd: dollars.optional(),
  guard: guardRulesSchema.optional(),
  skills: z.array(skillName).optional().describe("From .harness/skills/, beside the pipeline's"),
});

const USUAL_TEST_PATHS = [
  '**/{test,tests,spec,specs,__tests__,__snapshots__,__mocks__,testdata}',
  '**/*.{test,spec}.*',
  '**/*_{test,spec}.*',
  '**/test_*.py',
  '**/conftest.py',
];

const commands = {
  test_command: text.describe('Runs the whole suite, through sh -c'),
  test_report: text.optional().describe('The report that the test command writes: a path, a glob, or stdout'),
  test_selection_command: text.optional().describe('Runs one test file: {test}, {file}, {dir} or {name}'),
  census_command: text.optional().describe('Prints a JSON map of counters; larger is stronger'),
  verification_runner: text.optional().describe("Replaces the test command's first word in the clean clone"),
  check_commands: texts.default([]).describe('Further gates, such as a linter'),
  setup_command: text.optional().describe('Prepares a fresh tree; runs again when a manifest or lock file changes'),
  teardown_command: text.optional().describe('Undoes the setup when a tree is no longer needed'),
  env: z.record(z.string(), z.string()).default({}).describe('Variables for every job; ${NAME} is expanded'),
  sandbox: sandboxSchema.default('auto').describe('Confines every turn, and every command that runs their code'),
};

const paths = {
  tests_dir: texts.default(USUAL_TEST_PATHS).describe('Where tests live: folders or globs'),
  inline_tests: texts.default([]).describe('Source files that also hold tests'),
  source_dirs: texts.default([]).describe('Where the source lives'),
  architecture_docs: texts.default([]).describe('Documents that the documenter keeps up to date'),
  build_state: texts.default([]).describe('Ignored paths copied from the checkout into each fresh tree'),
  copy_files: texts.default([]).describe('Untracked files copied from the checkout, such as .env'),
  blocked_paths: texts.default([]).describe('Paths that no stage may change'),
  stories_dir: text.default('.harness/stories'),
  runs_dir: text.default('.harness/runs'),
  standards_dir: text.default('.harness/standards'),
  history_dir: text.default('.harness/history'),
};

const delivery = {
  base_branch: text.optional().describe("Where a story's branch starts. Default: the repository's default branch"),
  branch_prefix: text.default('story/'),
  commit_message: text.default('{id}: {title}').describe("The message of a story's commit: {id}, {title} and {type}"),
  plan_commit: z
    .enum(['branch', 'base'])
    .default('branch')
    .describe('Where `plan` commits a story: on plan/<id>, or on the base branch'),
  pull_request: z
    .union([z.boolean(), z.literal('follow')])
    .default(false)
    .describe(
      'Push the branch and open its pull request when a run completes. `follow` also acts on its reviews and checks',
    ),
  max_pull_request_rounds: z.int().nonnegative().default(3).describe('Paid rounds on one followed pull request'),
  forge: forgeSchema.optional().describe('Where the pull requests and issues are'),
  history: z.enum(['branch', 'local']).default('branch').describe('`local` keeps the report out of git'),
  history_retention_days: z.number().nonnegative().optional().describe('`prune` deletes reports older than this'),
};

const agents = {
  pipeline: text.default('story').describe('The pipeline for stories that name none'),
  agent: agentSchema.default({ driver: 'claude' }),
  model: text.optional().describe("One model for all stages, but for those with another vendor's agent"),
  effort: effortSchema.optional().describe("One effort for all stages, in place of the pipeline's"),
  fallback_agent: agentSchema.optional().describe("Takes a stage's turns while its own agent has no capacity"),
  fallback_after_seconds: z
    .number()
    .nonnegative()
    .default(900)
    .describe('The longest wait for capacity before fallback_agent takes over'),
  stages: z.record(z.string(), stageSettingsSchema).default({}).describe('Settings for single stages, by name'),
  mcp_servers: mcpServersSchema.optional().describe('MCP servers for the agents, by name'),
  guard: guardRulesSchema.optional().describe('More for the guard to refuse, in every stage'),
};

export const DEFAULT_RUN_CAP_USD = 100;

const limits = {
  max_retries: z.int().nonnegative().default(2),
  max_run_seconds: seconds.default(21_600).describe('Active time only'),
  max_run_cost_usd: z
    .union([dollars, z.literal('none')])
    .optional()
    .describe(`Default: ${DEFAULT_RUN_CAP_USD}, of what no subscription pays; in a build, for each sprint`),
  max_turn_cost_usd: dollars.optional(),
  usd_per_million_tokens: z
    .strictObject({
      input: dollars.default(TOKEN_RATES.input),
      cached: dollars.default(TOKEN_RATES.cached),
      output: dollars.default(TOKEN_RATES.output),
    })
    .prefault({})
    .describe('Estimates the cost of turns that report only tokens'),
  turn_timeout_seconds: seconds.default(7200),
  idle_timeout_seconds: seconds.default(1200),
  command_timeout_seconds: seconds.default(3600),
  proof_budget_seconds: z.number().nonnegative().default(600).describe('Bounds repeats and mutants'),
  max_parallel_stories: z.int().positive().default(3).describe('Stories of this project that may work at once'),
  suite_slots: z.int().positive().default(1).describe('Whole suites of this repository that may run at once here'),
};

const capacity = {
  auto_resume: z.boolean().default(true).describe('false makes a capacity pause wait for `resume`'),
  max_pause_wait_seconds: z.number().nonnegative().optional().describe('`run` exits 3 at a longer pause'),
  capacity_reserve: z
    .number()
    .gt(0)
    .lt(1)
    .optional()
    .describe('Pause between turns once this share of a window is used'),
  allow_overage: z.boolean().default(false).describe('Go on when the account has begun to use paid overage'),
  probe_seconds: seconds
    .default(300)
    .describe('First wait at a limit with no reset time; it doubles up to 12 times this'),
  throttle_seconds: seconds
    .default(15)
    .describe('First wait after a throttle or overload; it doubles up to 8 times this'),
  max_throttle_seconds: seconds
    .default(1800)
    .describe('After this much throttling in a row, waits follow probe_seconds'),
};

const findings = {
  inspect_neighbours: z
    .int()
    .nonnegative()
    .default(20)
    .describe('Most files beside the changed ones that the inspector reads'),
  inspect_slice_files: z.int().positive().default(30).describe('Most files that one turn of `inspect` reads'),
  triage: triageSchema.describe("A brief's column: the first row that fits"),
};

const backlog = {
  tracker: z
    .enum(['markdown', 'github', 'gitea', 'command'])
    .optional()
    .describe('Where briefs go. Default: `command` if there is a sync_command, else `markdown`'),
  github: z
    .strictObject({
      repository: repositoryName.optional(),
      api_url: serverUrl.optional().describe('Default: https://api.github.com'),
    })
    .optional(),
  sync_command: text.optional().describe('Files one brief, given as JSON on stdin'),
  sync_timeout_seconds: seconds.default(60).describe('For one sync_command, or one request to the tracker'),
  sync_retry_seconds: seconds
    .default(30)
    .describe('First wait after a failed delivery; it doubles up to 128 times this'),
  sweep_max_entries: z
    .int()
    .positive()
    .default(20)
    .describe('Most briefs that one sweep delivers; the next takes the rest'),
};

const notices = {
  watcher: watcherSchema.prefault({}),
  notify: notifySchema.prefault({}),
  notify_command: text.optional().describe("Runs for each notice, with the run's status as JSON on stdin"),
};

const secrets = {
  secrets: texts.optional().describe('More variables whose values are masked'),
  not_secrets: texts.optional().describe('Variables that only look like secrets'),
};

export const configSchema = z.strictObject({
  ...commands,
  ...paths,
  ...delivery,
  ...agents,
  ...limits,
  ...capacity,
  ...findings,
  build: buildSettingsSchema.prefault({}),
  ...backlog,
  ...notices,
  ...secrets,
});
export type Config = z.infer<typeof configSchema>;

/** Where the test command leaves its report. Undefined when there is none, or when it is the command's own output. */
export const reportPath = ({ test_report }: Config): string | undefined =>
  test_report === 'stdout' ? undefined : test_report;
