// Reads the protocol's tool calls, and has the guard judge them.
import { execFile } from 'node:child_process';
import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk/unstable';
import { isMap } from '../../../../platform/json.js';
import { shellQuote } from '../../../../platform/text.js';
import { GUARD_REFUSAL } from '../../../turn-report.js';
import type { TurnTask } from '../stream.js';

const HOOK_TIMEOUT_MS = 60_000;
const WRITING: unknown[] = ['edit', 'delete', 'move'];
/** The other drivers' names for these tools, which the logs and the watcher use. */
const TOOLS: Partial<Record<ToolKind, string>> = {
  execute: 'Bash',
  read: 'Read',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
  search: 'Search',
  fetch: 'WebFetch',
};

export const isWriting = ({ kind }: ToolCallUpdate): boolean => WRITING.includes(kind);

/** The protocol leaves a call's input to the agent, so several names are tried. */
const inputOf = ({ rawInput }: ToolCallUpdate, ...names: string[]): unknown[] =>
  names.flatMap((name) => (isMap(rawInput) && rawInput[name] ? [rawInput[name]] : []));

/** An agent that shows no input has the command as the call's title. */
function commandOf(call: ToolCallUpdate): string | undefined {
  const [command = call.title ?? undefined] = inputOf(call, 'command', 'cmd');
  return Array.isArray(command) ? command.map(String).map(shellQuote).join(' ') : (command as string | undefined);
}

function pathsOf(call: ToolCallUpdate): string[] {
  const diffs = (call.content ?? []).filter((content) => content.type === 'diff');
  const shown = [...(call.locations ?? []), ...diffs].map(({ path }) => path);
  return [...new Set(shown.length > 0 ? shown : inputOf(call, 'file_path', 'filePath', 'path').map(String))];
}

export function describeCall(call: ToolCallUpdate): { tool: string; detail: string } {
  const tool = TOOLS[call.kind ?? 'other'];
  const title = call.title ?? call.name ?? '';
  if (!tool) return { tool: title || 'tool', detail: '' };
  if (call.kind === 'execute') return { tool, detail: String(commandOf(call) ?? '') };
  return { tool, detail: (isWriting(call) || call.kind === 'read' ? pathsOf(call).join(' ') : '') || title };
}

export function runHook([program = '', ...args]: string[], input: object): Promise<{ code: unknown; said: string }> {
  return new Promise((resolve) => {
    const hook = execFile(program, args, { timeout: HOOK_TIMEOUT_MS }, (error, _stdout, stderr) =>
      resolve({ code: error ? error.code : 0, said: stderr.trim() }),
    );
    hook.stdin?.on('error', () => {}).end(JSON.stringify(input));
  });
}

/** The call as the hooks of the other drivers would pass it to the guard. */
function guardInputs(call: ToolCallUpdate): object[] {
  if (isWriting(call)) return pathsOf(call).map((file_path) => ({ tool_name: 'Write', tool_input: { file_path } }));
  if (call.kind !== 'execute') return [];
  return [{ tool_name: 'Bash', tool_input: { command: commandOf(call) }, cwd: inputOf(call, 'workdir', 'cwd')[0] }];
}

/** Why a call is refused, or undefined when it may go ahead. */
export async function refusalOf(call: ToolCallUpdate, { hooks, tools }: TurnTask): Promise<string | undefined> {
  if (call.kind === 'fetch' && !tools.some((tool) => tool.startsWith('Web')))
    return `${GUARD_REFUSAL}: This stage has no tool for the web.`;
  for (const input of guardInputs(call)) {
    const { code, said } = await runHook(hooks.guard, input);
    if (code !== 0) return said || `${GUARD_REFUSAL}: The call could not be checked.`;
  }
  return undefined;
}
