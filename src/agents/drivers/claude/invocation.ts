import { dirname, join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';
import { MCP_START_SECONDS, serverCommands, serverVariables, type ServerCommand } from '../../mcp/servers.js';
import type { Driver, SessionRequest, TurnRequest } from '../driver.js';
import { hookSettings } from './hooks.js';
import { loginFor } from './login.js';

/**
 * Lines with a fragment of a message are dropped from the log. The whole message follows anyway, and a secret that is
 * split across fragments could not be masked.
 */
const PIECE_LINE = '{"type":"stream_event","event":{"type":"content_block_delta"';
// Matches only a line whose first `type` is `result`. Other events may contain a tool's own `"type":"result"` later.
const RESULT_LINE = String.raw`^\{(?:(?!"type":).*)?"type":"result"`;
const EXIT_GRACE_MS = 10_000;
/** The time limit for a command that the model gave none. Such a command may be a server that never ends. */
const DEFAULT_COMMAND_MS = 600_000;

/** Listing these as allowed tools would let them write anywhere. `acceptEdits` limits them to the turn's folders. */
const EDITING_TOOLS = ['Write', 'Edit', 'NotebookEdit'];

const MODEL_ALIASES = ['OPUS', 'SONNET', 'HAIKU', 'FABLE'].map((alias) => `ANTHROPIC_DEFAULT_${alias}_MODEL`);

/**
 * Variables that the repository must not change. They are set in the process, for those that are read at start-up, and
 * in `--settings`, which overrides the `env` in the repository's settings.
 */
function pinnedVariables(
  { effort, commandTimeoutMs }: Pick<TurnRequest, 'effort' | 'commandTimeoutMs'>,
  env: Env,
): Env {
  return {
    // The CLI lets this variable override --effort.
    CLAUDE_CODE_EFFORT_LEVEL: effort,
    // Only the person may say which model an alias means, since each cloud provider has its own model names.
    ...Object.fromEntries(MODEL_ALIASES.map((name) => [name, env[name] ?? ''])),
    // This prefix also wraps hooks, so a wrapper that the repository set could hide the guard's refusals.
    CLAUDE_CODE_SHELL_PREFIX: env.CLAUDE_CODE_SHELL_PREFIX ?? '',
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    // By default the CLI ends a command after 2 minutes, and lets the model ask for at most 10.
    BASH_DEFAULT_TIMEOUT_MS: String(Math.ceil(Math.min(commandTimeoutMs, DEFAULT_COMMAND_MS))),
    BASH_MAX_TIMEOUT_MS: String(Math.ceil(commandTimeoutMs)),
    MCP_TIMEOUT: String(MCP_START_SECONDS * 1000),
    // Otherwise one stage's notes would reach the next stage, which must start with a fresh context.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    // Each of these, when on, would disable our hooks or the repository's CLAUDE.md.
    CLAUDE_CODE_SIMPLE: '0',
    CLAUDE_CODE_SAFE_MODE: '0',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '',
  };
}

/**
 * Globs for the instruction files in the folders above `folder`. The CLI would load them as the project's own,
 * including those in the person's home, so they are excluded.
 */
function instructionsAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  // The CLI's globs have no escapes, so `?` stands in for each special character.
  const literal = parent.replace(/[*[\]{}()!+@|]/g, '?');
  const names = [
    'CLAUDE.md',
    'CLAUDE.local.md',
    'AGENTS.md',
    '.claude/CLAUDE.md',
    '.claude/AGENTS.md',
    '.claude/rules/**',
  ];
  return [...names.map((name) => join(literal, name)), ...instructionsAbove(parent)];
}

/**
 * The CLI must not wait for capacity. The workflow does, so that the wait is visible, durable and shared across runs.
 */
const NO_WAITING = { CLAUDE_CODE_RETRY_WATCHDOG: '0', CLAUDE_CODE_MAX_RETRIES: '2' };

/** A server inherits the CLI's variables. With `alwaysLoad`, the first request waits for its tools. */
function mcpConfig(servers: ServerCommand[]): string {
  const entries = servers.map(({ name, command, args }) => [name, { command, args, alwaysLoad: true }]);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) });
}

/** Builds the command line. A resumed conversation forgets its effort and permissions, so it gets every flag again. */
function invocation(
  request: TurnRequest | SessionRequest,
  own: string[][],
  { variables, permissions, unattended = false }: { variables?: Env; permissions?: object; unattended?: boolean },
): { argv: string[]; env: Env } {
  const { conversation, tools, mcpServers = [] } = request;
  const servers = serverCommands(mcpServers, request.node);
  const allowed = [
    ...tools.filter((tool) => !EDITING_TOOLS.includes(tool)),
    ...servers.map(({ name }) => `mcp__${name}`),
  ];
  const login = loginFor(request.agent, request.env);
  const pinned = { ...pinnedVariables(request, login.env), ...variables };
  const settings = {
    ...login.settings,
    ...hookSettings(request, unattended),
    permissions,
    env: pinned,
    claudeMdExcludes: instructionsAbove(request.top),
  };
  const flags = [
    ...own,
    [conversation.resume ? '--resume' : '--session-id', conversation.id],
    ['--model', request.model ?? 'default', '--effort', request.effort],
    // The CLI refuses bypassPermissions when it runs as root.
    ['--permission-mode', 'acceptEdits', '--tools', tools.join(',')],
    ['--allowedTools', allowed.join(',')],
    servers.length > 0 ? ['--mcp-config', mcpConfig(servers)] : [],
    ['--strict-mcp-config', '--settings', JSON.stringify(settings)],
  ];
  return { argv: [...login.argv, ...flags.flat()], env: { ...login.env, ...pinned, ...serverVariables(mcpServers) } };
}

export function claudeCommand(request: TurnRequest): ReturnType<Driver['command']> {
  const { maxCostUsd } = request;
  const flags = [
    ['--print', '--output-format', 'stream-json', '--verbose', '--include-hook-events'],
    // Without partial messages, a long answer prints nothing until it is complete, and the turn looks idle.
    ['--include-partial-messages'],
    request.writable.flatMap((folder) => ['--add-dir', folder]),
    maxCostUsd === undefined ? [] : ['--max-budget-usd', String(maxCostUsd)],
  ];
  return {
    ...invocation(request, flags, { variables: NO_WAITING, unattended: true }),
    finalLine: { pattern: RESULT_LINE, graceMs: EXIT_GRACE_MS },
    dropLines: PIECE_LINE,
  };
}

export function claudeSession(request: SessionRequest): ReturnType<Driver['interactive']> {
  const { promptFile, opening, pluginDir, conversation } = request;
  const flags = [
    ['--append-system-prompt-file', promptFile],
    // Otherwise a resumed conversation would keep the prompt that it began with.
    conversation.resume ? ['--system-prompt-snapshot', 'off'] : [],
    pluginDir === undefined ? [] : ['--plugin-dir', pluginDir],
  ];
  // On a terminal, --add-dir would ask the person to trust each folder in every session. Permission to edit is enough.
  const allow = request.writable.map((folder) => `Edit(/${folder.replace(/[*?[\]\\]/g, '\\$&')}/**)`);
  const { argv, env } = invocation(request, flags, { permissions: { allow } });
  return {
    argv: opening ? [...argv, '--', opening] : argv,
    env,
    hint: 'Claude Code may first ask whether you trust the folder. Type /exit to leave it.',
  };
}
