import type { JobResult, JobSpec } from '../../platform/jobs/job.js';
import type { Env } from '../../platform/processes/variables.js';
import type { SandboxNeeds } from '../../platform/sandbox/needs.js';
import type { McpServer } from '../../project/config/mcp.js';
import type { AgentConfig, Effort } from '../../project/config/schema.js';
import type { Tokens } from '../accounts/tokens.js';
import type { AgentEvent, TurnReport } from '../turn-report.js';

export interface TurnRequest {
  agent: AgentConfig;
  model: string | undefined;
  effort: Effort;
  tools: string[];
  mcpServers?: McpServer[];
  env: Env;
  /** The top folder of the repository that the agent works in. */
  top: string;
  /** How long one of the agent's shell commands may take. */
  commandTimeoutMs: number;
  /** Folders outside the worktree that the agent may write: its outputs and its temporary folder. */
  writable: string[];
  /**
   * `id` is a new UUID unless `resume` is set, though a CLI may choose another. `countedUsd` is what earlier turns of
   * the conversation were charged.
   */
  conversation: { id: string; resume: boolean; countedUsd: number };
  maxCostUsd: number | undefined;
  /**
   * The hooks' command lines. Each reads the hook's input on stdin, and refuses by exiting with code 2 and a reason on
   * stderr. See `writeHookFiles`.
   */
  hooks: { guard: string[]; turnEnd: string[] };
  /** The path of Node where the turn runs. The default is the Node that runs storyrun. */
  node?: string;
}

/** A conversation with the person, on their terminal. */
export interface SessionRequest extends Omit<TurnRequest, 'maxCostUsd'> {
  /** The file with the role's prompt. It cannot go on stdin, because the person types there. */
  promptFile: string;
  /** The first message, sent on the person's behalf. Without one, the agent waits for the person to type. */
  opening: string | undefined;
  /** A folder of skills. */
  pluginDir: string | undefined;
}

export interface Account {
  /**
   * Identifies the account: turns with the same key share capacity. It starts with the driver's name and a dash, and
   * must hold no secret.
   */
  key: string;
  /** Completes "Paid by ...", as in "the API key in ANTHROPIC_API_KEY, which outranks any subscription". */
  payer: string;
  /** A flat fee pays for its turns, so the default cap on dollars does not count them. */
  subscription?: boolean;
  /** Turns on this account report tokens but no cost in dollars. */
  unpriced?: boolean;
}

/** What an agent says of itself, where that is not known from its driver. */
export interface Abilities {
  name: string;
  /** The model that it uses unless it is told another. */
  model?: string;
  /** One sentence for each thing that storyrun cannot do with it. */
  lacks: string[];
}

/** Reads one job's stdout, a line at a time, in bounded memory. */
export interface StreamReader {
  read(line: string): AgentEvent[];
  /** True once the model has answered, which shows that the account has capacity. */
  answered(): boolean;
  /**
   * True once it is known that our hooks did not load. The caller then stops the job, and the run waits for a person.
   */
  unguarded(): boolean;
  /** What the turn has used so far, for a CLI that cannot stop itself at a dollar cap. */
  tokens?(): Tokens | undefined;
  conclude(job: JobResult, stderrTail: string, now: number): TurnReport;
}

export const describePayer = ({ payer, unpriced }: Account): string =>
  unpriced ? `${payer} (dollars are estimated from its tokens)` : payer;

/** All that storyrun knows about one kind of agent. Each driver is a folder beside this file, listed in index.ts. */
export interface Driver {
  /** Finds out who pays, without spending anything. Throws a UserError when the CLI or its login is missing. */
  account(agent: AgentConfig, env: Env, cwd: string): Promise<Account>;
  /** For a driver of many agents, each of which has to be started to learn whether it works. Both throw a UserError if not. */
  abilities?: {
    examine(agent: AgentConfig, env: Env, cwd: string): Promise<Abilities>;
    /** Reads the output of the `loginCheck`. */
    read(agent: AgentConfig, stdout: string, stderr: string): Abilities;
  };
  /** The variables, hosts and login files that the CLI needs inside a sandbox. `env` is the one that `command` gets. */
  needs(agent: AgentConfig, env: Env): SandboxNeeds;
  /** Variables that the CLI loads from the person's files, whose secrets have to be masked too. */
  loadedVariables?(agent: AgentConfig, env: Env): Env;
  /** The command line for one unattended turn. The caller supplies the prompt on stdin. */
  command(request: TurnRequest): Pick<JobSpec, 'argv' | 'env' | 'finalLine' | 'dropLines'>;
  /** Makes a reader for one turn's stdout. It is also used to show the log of a turn that has ended. */
  reader(conversation: TurnRequest['conversation']): StreamReader;
  /** The command line for a conversation on the person's terminal. `hint` tells them how to get in and out. */
  interactive(request: SessionRequest): Pick<JobSpec, 'argv' | 'env'> & { hint?: string };
}
