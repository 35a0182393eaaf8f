// Every agent is given each MCP server as one kind of thing: a command that runs launch.ts. So a server gets the same
// environment whichever agent starts it, and a server at a URL works with an agent that knows only commands.
import type { JobSpec } from '../../platform/jobs/job.js';
import type { Env } from '../../platform/processes/variables.js';
import { withSandboxAccess } from '../../platform/sandbox/job.js';
import { isContainer } from '../../platform/sandbox/containers.js';
import type { McpServer } from '../../project/config/mcp.js';
import { filesOfCommand } from '../drivers/program.js';
import { ownScript } from '../hooks/files.js';
import { BASE_VARIABLES, encodeServer } from './definition.js';

export const MCP_START_SECONDS = 120;

export interface ServerCommand {
  name: string;
  command: string;
  args: string[];
  /** The names of the job's variables that the agent must pass on. */
  variables: string[];
}

const variableOf = (at: number): string => `STORYRUN_MCP_${at}`;

export const serverVariables = (servers: McpServer[]): Env =>
  Object.fromEntries(servers.map((server, at) => [variableOf(at), encodeServer(server)]));

export const serverCommands = (servers: McpServer[], node?: string): ServerCommand[] =>
  servers.map(({ name }, at) => {
    const [command = '', ...args] = [...ownScript('dist/agents/mcp/launch.js', node), variableOf(at)];
    return { name, command, args, variables: [variableOf(at), ...BASE_VARIABLES] };
  });

/** Returns `job` with access to the servers' programs and hosts, if it has a sandbox. */
export async function withServers(job: JobSpec, servers: McpServer[]): Promise<JobSpec> {
  if (!job.sandbox) return job;
  const { settings, shell } = job.sandbox;
  const files = servers.map(({ command }) =>
    command ? filesOfCommand(command, shell, !isContainer(settings.kind)) : [],
  );
  const hosts = servers.flatMap(({ url }) => (url && URL.canParse(url) ? new URL(url).origin : []));
  return withSandboxAccess(job, { readable: (await Promise.all(files)).flat(), hosts });
}
