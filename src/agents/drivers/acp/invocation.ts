import { dirname, join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import { ownProgram } from '../../hooks/files.js';
import { serverCommands, serverVariables } from '../../mcp/servers.js';
import type { Driver, SessionRequest, TurnRequest } from '../driver.js';
import { knownAgent } from './known.js';
import { ALIVE_LINE, type Task, type TurnTask } from './stream.js';

const LAST_LINE = String.raw`^\{"type":"ended"`;
const EXIT_GRACE_MS = 10_000;

interface Command {
  argv: string[];
  env: Env;
}

/** Other users can read a command line, so `task` holds no secret. */
function client(task: Task, { command = [] }: AgentConfig, env: Env, writable: string[], node?: string): Command {
  const known = knownAgent(command);
  return {
    argv: [
      ...ownProgram('dist/agents/drivers/acp/client/main.js', node),
      JSON.stringify(task),
      ...command,
      ...(known?.flags(writable) ?? []),
    ],
    env: { ...env, ...known?.env },
  };
}

/** Opens a conversation and sends no prompt, which shows what the agent can do and whether it is logged in. */
export const examination = (agent: AgentConfig, env: Env): Command => client({ kind: 'examine' }, agent, env, []);

function clientFor(request: TurnRequest | SessionRequest, own: Pick<TurnTask, 'maxCostUsd' | 'terminal'>): Command {
  const {
    agent,
    model,
    effort,
    tools,
    writable,
    conversation,
    hooks,
    commandTimeoutMs,
    mcpServers = [],
    node,
  } = request;
  const settings = { model, effort, tools, writable, conversation, hooks, commandTimeoutMs };
  const task: Task = { kind: 'turn', ...settings, servers: serverCommands(mcpServers, node), ...own };
  return client(task, agent, { ...request.env, ...serverVariables(mcpServers) }, writable, node);
}

export const acpCommand = (request: TurnRequest): ReturnType<Driver['command']> => ({
  ...clientFor(request, { maxCostUsd: request.maxCostUsd }),
  finalLine: { pattern: LAST_LINE, graceMs: EXIT_GRACE_MS },
  dropLines: ALIVE_LINE,
});

export function acpSession(request: SessionRequest): ReturnType<Driver['interactive']> {
  const { promptFile, opening, pluginDir, conversation } = request;
  // The agent chooses its own conversation ids, so the client records in this file which one belongs to ours.
  const idFile = join(dirname(promptFile), `acp-${conversation.id}.txt`);
  const terminal = { promptFile, opening, idFile, skillsDir: pluginDir && join(pluginDir, 'skills') };
  return { ...clientFor(request, { terminal }), hint: 'Type /exit to leave.' };
}
