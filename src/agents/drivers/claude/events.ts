import type { AgentEvent } from '../../turn-report.js';
import { action, eventText, notice } from '../events.js';
import { CLI_AUTHOR, textOf, type Block, type Line, type SystemLine } from './stream.js';

const DETAIL_FIELDS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'description', 'path'];

/** The part of a tool's input that says what the call is about. */
export const detailOf = (input: Record<string, unknown> = {}): string =>
  DETAIL_FIELDS.map((field) => input[field]).find((value) => typeof value === 'string') ?? '';

function fromModel({ type, text, name = 'tool', input }: Block): AgentEvent[] {
  if (type === 'text' && text?.trim()) return [{ kind: 'said', text: eventText(text) }];
  if (type !== 'tool_use') return [];
  return action(name, detailOf(input));
}

function fromTool({ type, content = '', is_error: failed = false }: Block): AgentEvent[] {
  if (type !== 'tool_result') return [];
  const text = typeof content === 'string' ? content : textOf(content);
  // A refusal starts with the hook's whole command line, which is removed so that the reason fits.
  return [{ kind: 'result', text: eventText(text.replace(/^PreToolUse:\S+ hook error: \[.*?\]: /, '')), failed }];
}

function fromCli(line: SystemLine): AgentEvent[] {
  switch (line.subtype) {
    case 'api_retry': {
      const cause = line.error_status ? `HTTP ${line.error_status}` : 'no answer';
      return notice(`The model's request failed (${cause}); retry ${line.attempt} of ${line.max_retries}.`);
    }
    case 'hook_response':
      if (line.exit_code !== 2) return [];
      if (line.hook_event === 'PreToolUse') return notice(`Refused: ${line.stderr ?? ''}`);
      return line.hook_event === 'Stop' ? notice(`Sent back to work: ${line.stderr ?? ''}`) : [];
    case 'compact_boundary':
      return notice('The conversation was compacted.');
    case 'informational':
    case 'model_fallback':
      return notice(line.content);
    default:
      return [];
  }
}

/** Turns a line of the CLI's output into the events that a watching person sees. */
export function eventsOf(line: Line): AgentEvent[] {
  switch (line.type) {
    case 'assistant': {
      const { model, content } = line.message;
      return model === CLI_AUTHOR ? notice(textOf(content)) : content.flatMap(fromModel);
    }
    case 'user':
      return line.message.content.flatMap(fromTool);
    case 'system':
      return fromCli(line);
    case 'result':
      return notice(line.errors?.join('\n'));
    default:
      return [];
  }
}
