import type { JobResult, JobSpec } from '../../platform/jobs/job.js';
import type { Env } from '../../platform/processes/variables.js';
import type { SandboxNeeds } from '../../platform/sandbox/needs.js';
import type { AgentConfig, Effort } from '../../project/config/schema.js';
import type { Tokens } from '../accounts/tokens.js';
import type { AgentEvent, TurnReport } from '../turn-report.js';

export interface TurnRequest {
  agent: AgentConfig;
  model: string | undefined;
  effort: Effort;
  tools: string[];
  env: Env;
  /** The top of the repository that it works in. */
  top: string;
  /** How long one of its commands may take. */
  commandTimeoutMs: number;
  /** Folders outside the worktree that the agent may write: its outputs and its temporary folder. */
  writable: string[];
  /** `id` is a new UUID unless `resume` is set; a CLI may choose another. `countedUsd` is what earlier turns of it were charged. */
  conversation: { id: string; resume: boolean; countedUsd: number };
  maxCostUsd: number | undefined;
  /** Argument lists. Each gets the hook's input on stdin, and refuses by exit 2 with its reason on stderr. See `layOutKit`. */
  hooks: { guard: string[]; turnEnd: string[] };
  /** Node, where the turn runs. Default: our own. */
  node?: string;
}

/** A conversation with the person, on their terminal. */
export interface SessionRequest extends Omit<TurnRequest, 'maxCostUsd'> {
  /** The role's prompt. It is in a file, since stdin is the person's. */
  promptFile: string;
  /** The first message, sent for the person. With none, the agent waits for theirs. */
  opening: string | undefined;
  /** A folder of skills. */
  pluginDir: string | undefined;
}

export interface Account {
  /** The same for all turns that draw on the same capacity. Never a secret. */
  key: string;
  /** For a run's opening lines, such as "the API key in ANTHROPIC_API_KEY, which outranks your subscription". */
  payer: string;
  /** A flat fee pays for its turns, so the default cap on dollars does not count them. */
  subscription?: boolean;
  /** Its turns report tokens and no dollars. */
  unpriced?: boolean;
}

/** Reads one job's stdout, a line at a time, in bounded memory. */
export interface StreamReader {
  read(line: string): AgentEvent[];
  /** True once the model has answered, which shows that the account has capacity. */
  answered(): boolean;
  /** True once it is known that our hooks did not load. Stop the job then: it ends as needs-person. */
  unguarded(): boolean;
  /** What the turn has used so far, for a CLI that cannot stop itself at a dollar cap. */
  tokens?(): Tokens | undefined;
  conclude(job: JobResult, stderrTail: string, now: number): TurnReport;
}

export const describePayer = ({ payer, unpriced }: Account): string =>
  unpriced ? `${payer} (dollars are estimated from its tokens)` : payer;

export interface Driver {
  /** Throws a UserError when the CLI or its login is missing. Spends nothing. */
  account(agent: AgentConfig, env: Env, cwd: string): Promise<Account>;
  /** What a sandbox has to let in. `env` is the one that `command` gets. */
  needs(agent: AgentConfig, env: Env): SandboxNeeds;
  /** The prompt goes on stdin. */
  command(request: TurnRequest): Pick<JobSpec, 'argv' | 'env' | 'finalLine' | 'dropLines'>;
  reader(conversation: TurnRequest['conversation']): StreamReader;
  /** `hint` tells the person how to get in and out. */
  interactive(request: SessionRequest): Pick<JobSpec, 'argv' | 'env'> & { hint?: string };
}
