import { pathFrom, type Machine } from './machine.js';
import { patchWrites } from './patch.js';
import { Places, type Write } from './places.js';
import type { GuardPolicy } from './policy.js';

/** The input of a PreToolUse hook, before it is validated. */
interface ToolCall {
  tool_name?: unknown;
  tool_input?: Record<string, unknown>;
  cwd?: unknown;
}

function text(value: unknown, name: string): string {
  if (typeof value !== 'string') throw new Error(`the tool call has no "${name}"`);
  return value;
}

/** Why a tool call is refused, or undefined when it may go ahead. It throws on a call that it cannot read. */
export async function refusalOf(call: ToolCall, policy: GuardPolicy, machine: Machine): Promise<string | undefined> {
  const input = (name: string): string => text(call.tool_input?.[name], name);
  const cwd = typeof call.cwd === 'string' ? pathFrom(policy.projectDir, call.cwd) : policy.projectDir;
  const file = (name: string): Write => {
    const path = input(name).replace(/^~(?=\/)/, () => machine.env.HOME ?? '');
    return { path: pathFrom(cwd, path), reach: 'content' };
  };
  const check = (writes: Write[]): string | undefined => {
    const places = new Places(policy, machine);
    return writes.map((write) => places.refusal(write)).find(Boolean);
  };

  switch (text(call.tool_name, 'tool_name')) {
    case 'Write':
    case 'Edit':
    case 'MultiEdit':
      return check([file('file_path')]);
    case 'NotebookEdit':
      return check([file('notebook_path')]);
    case 'apply_patch':
      return check(patchWrites(input('command'), cwd));
    default: {
      // Monitor runs a shell command too, unless it listens to a socket.
      const runsShell = call.tool_name === 'Bash' || (call.tool_name === 'Monitor' && call.tool_input?.command);
      if (!runsShell) return undefined;
      // This is imported late because most calls need no shell parser.
      const { commandRefusal } = await import('./command.js');
      return commandRefusal(input('command'), cwd, policy, machine);
    }
  }
}
