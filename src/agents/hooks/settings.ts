// Claude Code and Codex use the same format for hook settings.
import { shellQuote } from '../../platform/text.js';
import type { TurnRequest } from '../drivers/driver.js';

const HOOK_TIMEOUT_SECONDS = 60;

const commandLine = (argv: string[]): string => argv.map(shellQuote).join(' ');

export const hook = (command: string, options: object = {}): object[] => [
  { hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS, ...options }] },
];

export const turnHooks = ({ guard, turnEnd }: TurnRequest['hooks']): Record<'PreToolUse' | 'Stop', object[]> => ({
  // By default a CLI runs the tool anyway when a hook crashes, is missing or times out.
  PreToolUse: hook(`${commandLine(guard)} || exit 2`, { onFailure: 'block' }),
  Stop: hook(commandLine(turnEnd)),
});
