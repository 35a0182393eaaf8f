import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { driverFor } from '../agents/drivers/index.js';
import type { GuardPolicy } from '../agents/guard/policy.js';
import { writeHookFiles } from '../agents/hooks/files.js';
import type { RequiredOutputs } from '../agents/outputs/required.js';
import { writeText } from '../platform/files/files.js';
import { withoutRepositoryVariables } from '../platform/git/command.js';
import { withVariables, type Env } from '../platform/processes/variables.js';
import { hasSandbox } from '../platform/sandbox/settings.js';
import { say } from '../platform/terminal/output.js';
import type { Config } from '../project/config/schema.js';
import type { Stage } from '../project/pipelines/schema.js';
import { settingsFor } from '../project/plan/plan.js';
import { shellEnv } from '../run/handle/shell.js';
import { serversFor } from '../turns/mcp-servers.js';

/** A conversation between the person and an agent, on this terminal. */
export interface Session {
  /** The agent's STORYRUN_ID. */
  id: string;
  config: Config;
  role: Stage;
  cwd: string;
  /** The session's own folder, for its prompt, its hooks and `outputs/`. The caller removes it. */
  dir: string;
  /** Tells the agent who it is and what it needs to know. */
  prompt: string;
  /** The first message, which is sent on the person's behalf. */
  opening?: string;
  /**
   * The session adds its outputs and a temporary folder to `writable`, and adds the guard rules of the role and the
   * config.
   */
  policy: Omit<GuardPolicy, 'format'>;
  /** The outputs that `storyrun check` and the turn-end hook demand of the agent. By default there are none. */
  required?: RequiredOutputs;
  pluginDir?: string;
  /** By default a new conversation is started. */
  conversation?: { id: string; resume: boolean };
}

const NOT_IN_A_TURN: RequiredOutputs = { format: 1, outputs: [], criteria: 0, categories: [], pipelines: [] };

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY);
export const sessionOutputs = (dir: string): string => join(dir, 'outputs');

/** Hands the terminal to the agent. Returns its exit code, or null if a signal ended it. */
export async function runSession(session: Session): Promise<number | null> {
  const { id, config, role, cwd, dir, policy, opening, pluginDir } = session;
  const { agent, model, effort } = settingsFor(config, role);
  const driver = driverFor(agent);
  const inherited = withVariables(withoutRepositoryVariables(shellEnv()), config.env);
  const { payer } = await driver.account(agent, inherited, cwd);

  const outputsDir = sessionOutputs(dir);
  const promptFile = join(dir, 'prompt.md');
  await mkdir(outputsDir, { recursive: true });
  await writeText(promptFile, session.prompt);
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'storyrun-session-')));
  try {
    const writable = [...policy.writable, outputsDir, scratch];
    const added = [role.guard, config.guard, config.stages[role.name]?.guard].flatMap((rules) => rules ?? []);
    const hookFiles = await writeHookFiles(join(dir, 'kit'), {
      required: session.required ?? NOT_IN_A_TURN,
      outputsDir,
      policy: {
        ...policy,
        format: 1,
        writable,
        blocked: [...policy.blocked, ...added.flatMap(({ deny_paths }) => deny_paths)],
        denyCommands: [...policy.denyCommands, ...added.flatMap(({ deny_commands }) => deny_commands)],
      },
      env: { ...inherited, TMPDIR: scratch, STORYRUN_ID: id, STORYRUN_STAGE: role.name, STORYRUN_ATTEMPT: '1' },
    });
    const conversation = { id: randomUUID(), resume: false, ...session.conversation, countedUsd: 0 };
    const place = { top: policy.worktree, commandTimeoutMs: config.command_timeout_seconds * 1000 };
    const mcpServers = serversFor(config, [role], inherited);
    const settings = { agent, model, effort, tools: role.tools, mcpServers, writable, conversation, ...place };
    const { argv, env, hint } = driver.interactive({ ...hookFiles, ...settings, promptFile, opening, pluginDir });
    say([`Paid by ${payer}.`, hint].filter(Boolean).join(' '), 'dim');
    if (hasSandbox(config))
      say('This session is not in the sandbox: the agent has your rights, and you are watching.', 'dim');
    return await inForeground(argv, cwd, env);
  } finally {
    await rm(scratch, { recursive: true, force: true }).catch(() => {});
  }
}

async function inForeground([program = '', ...args]: string[], cwd: string, env: Env): Promise<number | null> {
  const child = spawn(program, args, { cwd, env, stdio: 'inherit' });
  // Ctrl-C reaches this process too, but it is meant for the agent.
  const ignore = (): void => {};
  // An agent must not be left holding the terminal.
  const end = (): void => {
    child.once('exit', () => process.exit(143));
    child.kill('SIGTERM');
  };
  process.on('SIGINT', ignore).once('SIGTERM', end);
  try {
    return ((await once(child, 'exit')) as [number | null])[0];
  } finally {
    process.off('SIGINT', ignore).off('SIGTERM', end);
  }
}
