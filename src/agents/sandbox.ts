// Decides which of the person's files, variables and hosts an agent's CLI gets inside a sandbox.
import { realpath } from 'node:fs/promises';
import type { JobSpec } from '../platform/jobs/job.js';
import { withSandboxAccess } from '../platform/sandbox/job.js';
import type { SandboxNeeds } from '../platform/sandbox/needs.js';
import { withPackages } from '../platform/sandbox/programs.js';
import { isContainer } from '../platform/sandbox/containers.js';
import type { SandboxSpec } from '../platform/sandbox/spec.js';
import { isVendorAgent, type AgentConfig } from '../project/config/schema.js';
import { filesOfCommand, findOnMachine } from './drivers/program.js';

/**
 * Finds the agent's program and the files that its command names, which the sandbox must make readable. A container
 * image that the person chose is expected to have the program already.
 */
async function agentsFiles(
  agent: AgentConfig,
  argv: string[],
  { settings, shell }: SandboxSpec,
): Promise<{ argv: string[]; readable: string[] }> {
  // The name is not taken from `argv`, because a driver may put its own script before the program.
  const command = agent.command ?? [agent.driver];
  const [name = ''] = command;
  const inImage = isContainer(settings.kind);
  const readable = await filesOfCommand(command, shell, !inImage);
  const borrowed = inImage && !settings.image && isVendorAgent(agent) && (await findOnMachine(name, shell));
  if (!borrowed) return { argv, readable };
  const program = await realpath(borrowed);
  return { argv: argv.with(argv.indexOf(name), program), readable: [withPackages(borrowed), ...readable] };
}

/**
 * Returns `job` with access to the agent's program, login, variables and model. `dir` replaces the folder in which the
 * CLI keeps its own state.
 */
export async function withAgent(
  job: JobSpec & { sandbox: SandboxSpec },
  agent: AgentConfig,
  { folder, variables, hosts }: SandboxNeeds,
  dir: string,
): Promise<JobSpec> {
  const { argv, readable } = await agentsFiles(agent, job.argv, job.sandbox);
  const sandbox = { ...job.sandbox, agentFolder: folder && { ...folder, dir } };
  return withSandboxAccess({ ...job, argv, sandbox }, { readable, variables, hosts });
}
