import { dirname, join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';
import type { Driver, SessionRequest, TurnRequest } from '../driver.js';
import { hookSettings } from './hooks.js';
import { loginFor } from './login.js';

/** The whole message follows its pieces, and a secret that is spread over several could not be masked. */
const PIECE_LINE = '{"type":"stream_event","event":{"type":"content_block_delta"';
// Every other event opens with its type, and may hold a tool's own `"type":"result"` further on.
const RESULT_LINE = String.raw`^\{(?:(?!"type":).*)?"type":"result"`;
const EXIT_GRACE_MS = 10_000;
/** For a command that the model gave no time limit, which may be a server that never ends. */
const UNASKED_COMMAND_MS = 600_000;

/** Approving these outright would let them write anywhere; `acceptEdits` keeps them to the turn's folders. */
const EDITING_TOOLS = ['Write', 'Edit', 'NotebookEdit'];

const MODEL_ALIASES = ['OPUS', 'SONNET', 'HAIKU', 'FABLE'].map((alias) => `ANTHROPIC_DEFAULT_${alias}_MODEL`);

/** Set in the process, for what is read at start-up, and in `--settings`, which outranks the repository's `env`. */
function pinnedVariables(
  { effort, commandTimeoutMs }: Pick<TurnRequest, 'effort' | 'commandTimeoutMs'>,
  env: Env,
): Env {
  return {
    // This variable outranks --effort.
    CLAUDE_CODE_EFFORT_LEVEL: effort,
    // What an alias stands for is the person's to say, since a cloud provider has names of its own.
    ...Object.fromEntries(MODEL_ALIASES.map((name) => [name, env[name] ?? ''])),
    // It wraps hooks too, so the repository's own wrapper could swallow the guard's refusals.
    CLAUDE_CODE_SHELL_PREFIX: env.CLAUDE_CODE_SHELL_PREFIX ?? '',
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    // Left to itself, the CLI ends a command after 2 minutes, and lets the model ask for 10.
    BASH_DEFAULT_TIMEOUT_MS: String(Math.ceil(Math.min(commandTimeoutMs, UNASKED_COMMAND_MS))),
    BASH_MAX_TIMEOUT_MS: String(Math.ceil(commandTimeoutMs)),
    // Notes kept by one stage would reach the next, which is owed a fresh context.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    // Each of these drops our hooks or the repository's CLAUDE.md.
    CLAUDE_CODE_SIMPLE: '0',
    CLAUDE_CODE_SAFE_MODE: '0',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '',
  };
}

/** The CLI takes the instructions in every folder above its own for the project's, and so those in the person's home. */
function instructionsAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  // These are globs, in which the CLI takes no escapes, so `?` stands for each special character.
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

/** Waiting is the workflow's job: it is visible, durable and shared by the account. */
const NO_WAITING = { CLAUDE_CODE_RETRY_WATCHDOG: '0', CLAUDE_CODE_MAX_RETRIES: '2' };

/** A resumed conversation forgets its effort and permissions, so it gets every flag again. */
function invocation(
  request: TurnRequest | SessionRequest,
  own: string[][],
  { variables, permissions, unattended = false }: { variables?: Env; permissions?: object; unattended?: boolean },
): { argv: string[]; env: Env } {
  const { conversation, tools } = request;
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
    // bypassPermissions is refused to root.
    ['--permission-mode', 'acceptEdits', '--tools', tools.join(',')],
    ['--allowedTools', tools.filter((tool) => !EDITING_TOOLS.includes(tool)).join(',')],
    ['--strict-mcp-config', '--settings', JSON.stringify(settings)],
  ];
  return { argv: [...login.argv, ...flags.flat()], env: { ...login.env, ...pinned } };
}

export function claudeCommand(request: TurnRequest): ReturnType<Driver['command']> {
  const { maxCostUsd } = request;
  const flags = [
    ['--print', '--output-format', 'stream-json', '--verbose', '--include-hook-events'],
    // Without these a long answer prints nothing until it is whole, and looks idle.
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
    // Or the conversation would keep the prompt that it began with.
    conversation.resume ? ['--system-prompt-snapshot', 'off'] : [],
    pluginDir === undefined ? [] : ['--plugin-dir', pluginDir],
  ];
  // On a terminal, --add-dir asks the person to trust each folder in every session. These need only to be written.
  const allow = request.writable.map((folder) => `Edit(/${folder.replace(/[*?[\]\\]/g, '\\$&')}/**)`);
  const { argv, env } = invocation(request, flags, { permissions: { allow } });
  return {
    argv: opening ? [...argv, '--', opening] : argv,
    env,
    hint: 'Claude Code may first ask whether you trust the folder. Type /exit to leave it.',
  };
}
