import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { shellQuote } from '../../../platform/text.js';
import { ownProgram } from '../../hooks/files.js';
import { hook, turnHooks } from '../../hooks/settings.js';
import { MCP_START_SECONDS, serverCommands, serverVariables } from '../../mcp/servers.js';
import type { Driver, SessionRequest, TurnRequest } from '../driver.js';
import { loginFor } from './login.js';
import { settingFlags } from './settings.js';

const LAST_LINE = String.raw`^\{"type":"turn\.(completed|failed)"`;
const EXIT_GRACE_MS = 10_000;

const FEATURES = {
  // This overrides a `false` in the repository's config.
  hooks: true,
  // Text that is typed into a running command's terminal would bypass the guard's hook.
  unified_exec_tty: false,
  // A snapshot restores the PATH of a login shell, which lacks `storyrun`.
  shell_snapshot: false,
  // Otherwise one stage's notes would reach the next stage, which must start with a fresh context.
  memories: false,
  // These tools act where the guard cannot see, or keep running after the turn.
  apps: false,
  plugins: false,
  browser_use: false,
  computer_use: false,
  image_generation: false,
  goals: false,
};

/**
 * The flags for turns and interactive sessions. A resumed conversation forgets its effort, so it gets them all again.
 */
function commonFlags(request: TurnRequest | SessionRequest, atStart: object[]): string[] {
  const { model, effort, tools, hooks, mcpServers = [], node, commandTimeoutMs } = request;
  const servers = serverCommands(mcpServers, node).map(({ name, command, args, variables }) => [
    `mcp_servers.${name}`,
    {
      command,
      args,
      env_vars: variables,
      // Otherwise the turn would begin without a server that is slow to start.
      required: true,
      startup_timeout_sec: MCP_START_SECONDS,
      tool_timeout_sec: Math.ceil(commandTimeoutMs / 1000),
      default_tools_approval_mode: 'approve',
    },
  ]);
  const { PreToolUse, Stop } = turnHooks(hooks);
  const settings = {
    model_reasoning_effort: effort,
    approval_policy: 'never',
    // A login shell would reset PATH.
    allow_login_shell: false,
    web_search: tools.includes('WebSearch') ? 'live' : 'disabled',
    // A subagent's tokens would be missing from this conversation's counts.
    'agents.enabled': false,
    ...Object.fromEntries(Object.entries(FEATURES).map(([name, isOn]) => [`features.${name}`, isOn])),
    ...Object.fromEntries(servers),
    'hooks.SessionStart': atStart,
    'hooks.PreToolUse': PreToolUse,
    'hooks.Stop': Stop,
  };
  return [
    // Codex's own sandbox blocks the ports and caches that tests need, and may not start inside storyrun's sandbox.
    ...['--sandbox', 'danger-full-access'],
    // Otherwise Codex silently skips hooks that nobody has approved in its own interface.
    '--dangerously-bypass-hook-trust',
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...settingFlags(settings),
  ];
}

export function codexCommand(request: TurnRequest): ReturnType<Driver['command']> {
  const { agent, conversation } = request;
  const { env, settings } = loginFor(request.env);
  const argv = [
    ...ownProgram('dist/agents/drivers/codex/relay.js', request.node),
    ...(agent.command ?? ['codex']),
    // Only the person's config can mark a project as trusted, so ignoring it also ignores the repository's config.
    ...['exec', '--json', '--ignore-user-config', '--ignore-rules', '--skip-git-repo-check'],
    // Codex must not wait for capacity. The workflow does, so that the wait is visible, durable and shared across runs.
    ...settingFlags({ ...settings, 'features.unbounded_connection_retries': false }),
    ...commonFlags(request, hook('cat >> "$STORYRUN_CODEX_START"')),
    ...(conversation.resume ? ['resume', conversation.id] : []),
    '-',
  ];
  return {
    argv,
    env: { ...env, ...serverVariables(request.mcpServers ?? []) },
    finalLine: { pattern: LAST_LINE, graceMs: EXIT_GRACE_MS },
  };
}

function threadIn(startFile: string): string | undefined {
  try {
    return z.object({ session_id: z.guid() }).parse(JSON.parse(readFileSync(startFile, 'utf8'))).session_id;
  } catch {
    return undefined;
  }
}

export function codexSession(request: SessionRequest): ReturnType<Driver['interactive']> {
  const { agent, promptFile, opening, pluginDir, conversation } = request;
  // Codex chooses its own conversation ids, so the start hook records in this file which one belongs to ours.
  const startFile = join(dirname(promptFile), `codex-${conversation.id}.json`);
  const thread = conversation.resume ? threadIn(startFile) : undefined;
  const skills =
    pluginDir && `\nYour skills are the SKILL.md files under ${join(pluginDir, 'skills')}. Read one when it fits.`;
  // The prompt is printed by the hook, whose output the model reads. Unlike a flag, that has no size limit and also
  // reaches a resumed conversation.
  const atStart = [
    `cat > ${shellQuote(startFile)}`,
    `cat ${shellQuote(promptFile)}`,
    ...(skills ? [`echo ${shellQuote(skills)}`] : []),
  ].join('; ');
  const argv = [
    ...(agent.command ?? ['codex']),
    ...(thread ? ['resume', thread] : []),
    // A Codex server that is already running would have neither our hooks' environment nor our PATH.
    '--no-daemon',
    ...commonFlags(request, hook(atStart, { additionalContextLimit: 0 })),
    ...(opening ? ['--', opening] : []),
  ];
  return {
    argv,
    env: { ...loginFor(request.env).env, ...serverVariables(request.mcpServers ?? []) },
    hint: 'Codex may first ask whether you trust the folder. Type /exit to leave it.',
  };
}
