import type { AgentEvent } from '../../turn-report.js';
import { action, eventText, notice } from '../events.js';
import type { Item, Line } from './stream.js';

const resultOf = ({ status }: Item, failure: string): AgentEvent => ({
  kind: 'result',
  text: status === 'failed' ? failure : '',
  failed: status === 'failed',
});

/** The command as the model wrote it, without the shell that Codex puts around it. */
function unwrapped(command = ''): string {
  const quoted = /^\S*sh -l?c (.*)$/s.exec(command)?.[1];
  if (quoted === undefined) return command;
  const piece = (_: string, single?: string, double?: string, escaped?: string): string =>
    single ?? escaped ?? double?.replace(/\\([\\"$`])/g, '$1') ?? '';
  return quoted.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs, piece);
}

function ended(item: Item): AgentEvent[] {
  switch (item.type) {
    case 'agent_message':
      return item.text?.trim() ? [{ kind: 'said', text: eventText(item.text) }] : [];
    case 'command_execution':
      return [{ kind: 'result', text: eventText(item.aggregated_output ?? ''), failed: item.exit_code !== 0 }];
    case 'file_change':
      return (item.changes ?? []).flatMap(({ kind, path }) => [
        ...action(kind === 'add' ? 'Write' : kind === 'delete' ? 'Delete' : 'Edit', path),
        resultOf(item, 'The patch failed.'),
      ]);
    case 'web_search':
      return [...action('WebSearch', item.query), resultOf(item, 'The search failed.')];
    case 'mcp_tool_call':
      return [...action(item.tool ?? 'tool'), resultOf(item, 'The call failed.')];
    case 'error':
      // Codex warns about our --dangerously-bypass-hook-trust flag in every turn, which is only noise.
      return item.message?.includes('bypass-hook-trust') ? [] : notice(item.message);
    default:
      return [];
  }
}

/** Turns a line of the CLI's output into the events that a watching person sees. */
export function eventsOf(line: Line): AgentEvent[] {
  switch (line.type) {
    case 'item.started':
      return line.item.type === 'command_execution' ? action('Bash', unwrapped(line.item.command)) : [];
    case 'item.completed':
      return ended(line.item);
    case 'error':
      return notice(line.message);
    case 'storyrun.refused':
      return notice(`Refused: ${line.reason}`);
    case 'storyrun.sent_back':
      return notice(`Sent back to work: ${line.fragments.map(({ text }) => text).join('\n')}`);
    default:
      return [];
  }
}
