import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { shellQuote } from '../../../platform/text.js';
import { hook, turnHooks } from '../../hooks/settings.js';
import { ownScript } from '../../kit.js';
import type { Driver, SessionRequest, TurnRequest } from '../driver.js';
import { loginFor } from './login.js';
import { settingFlags } from './settings.js';

const LAST_LINE = String.raw`^\{"type":"turn\.(completed|failed)"`;
const EXIT_GRACE_MS = 10_000;

const FEATURES = {
  // Outranks the repository's `false`.
  hooks: true,
  // What is typed into a command's terminal passes no hook.
  unified_exec_tty: false,
  // It restores the PATH of a login shell, which lacks `storyrun`.
  shell_snapshot: false,
  // Notes kept by one stage would reach the next, which is owed a fresh context.
  memories: false,
  // Tools that act where the guard cannot see, or that go on after the turn.
  apps: false,
  plugins: false,
  browser_use: false,
  computer_use: false,
  image_generation: false,
  goals: false,
};

/** A resumed conversation forgets its effort, so it gets every flag again. */
function commonFlags({ model, effort, tools, hooks }: TurnRequest | SessionRequest, atStart: object[]): string[] {
  const { PreToolUse, Stop } = turnHooks(hooks);
  const settings = {
    model_reasoning_effort: effort,
    approval_policy: 'never',
    // A login shell would reset PATH.
    allow_login_shell: false,
    web_search: tools.includes('WebSearch') ? 'live' : 'disabled',
    // A subagent's tokens are in no count of this conversation.
    'agents.enabled': false,
    ...Object.fromEntries(Object.entries(FEATURES).map(([name, isOn]) => [`features.${name}`, isOn])),
    'hooks.SessionStart': atStart,
    'hooks.PreToolUse': PreToolUse,
    'hooks.Stop': Stop,
  };
  return [
    // Codex's own sandbox closes the ports and caches that tests need, and may not start inside another.
    ...['--sandbox', 'danger-full-access'],
    // Or it skips, in silence, hooks that nobody has reviewed on its own screen.
    '--dangerously-bypass-hook-trust',
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...settingFlags(settings),
  ];
}

export function codexCommand(request: TurnRequest): ReturnType<Driver['command']> {
  const { agent, conversation } = request;
  const { env, settings } = loginFor(request.env);
  const argv = [
    // The relay runs without NODE_OPTIONS, and gives them back. Saved only here, they are what a sandbox let pass.
    ...['/bin/sh', '-c', 'export STORYRUN_NODE_OPTIONS="$NODE_OPTIONS"; exec "$@"', 'relay'],
    ...ownScript('dist/agents/drivers/codex/relay.js', request.node),
    ...(agent.command ?? ['codex']),
    // A project is trusted only in the person's config, so without that the repository's is not read either.
    ...['exec', '--json', '--ignore-user-config', '--ignore-rules', '--skip-git-repo-check'],
    // Waiting is the workflow's job: it is visible, durable and shared by the account.
    ...settingFlags({ ...settings, 'features.unbounded_connection_retries': false }),
    ...commonFlags(request, hook('cat >> "$STORYRUN_CODEX_START"')),
    ...(conversation.resume ? ['resume', conversation.id] : []),
    '-',
  ];
  return { argv, env, finalLine: { pattern: LAST_LINE, graceMs: EXIT_GRACE_MS } };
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
  // Codex names its own conversations, so the hook notes which one stands for ours.
  const startFile = join(dirname(promptFile), `codex-${conversation.id}.json`);
  const thread = conversation.resume ? threadIn(startFile) : undefined;
  const skills =
    pluginDir && `\nYour skills are the SKILL.md files under ${join(pluginDir, 'skills')}. Read one when it fits.`;
  // What the hook prints is put before the model. Unlike a flag it has no size limit, and a resumed conversation gets it too.
  const atStart = [
    `cat > ${shellQuote(startFile)}`,
    `cat ${shellQuote(promptFile)}`,
    ...(skills ? [`echo ${shellQuote(skills)}`] : []),
  ].join('; ');
  const argv = [
    ...(agent.command ?? ['codex']),
    ...(thread ? ['resume', thread] : []),
    // A server that is already running has neither our hooks' environment nor our PATH.
    '--no-daemon',
    ...commonFlags(request, hook(atStart, { additionalContextLimit: 0 })),
    ...(opening ? ['--', opening] : []),
  ];
  return {
    argv,
    env: loginFor(request.env).env,
    hint: 'Codex may first ask whether you trust the folder. Type /exit to leave it.',
  };
}
