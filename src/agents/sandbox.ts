// Decides which of the person's files, variables and hosts an agent's CLI gets inside a sandbox.
import { isVendorAgent } from '../project/config/schema.js';
import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { UserError } from '../platform/errors.js';
import type { JobSpec } from '../platform/jobs/job.js';
import { withVariables, type Env } from '../platform/processes/variables.js';
import { WITHOUT_SANDBOX } from '../platform/sandbox/check.js';
import { withSandboxAccess } from '../platform/sandbox/job.js';
import type { SandboxNeeds } from '../platform/sandbox/needs.js';
import { probe } from '../platform/sandbox/probe.js';
import { filesOfProgram, withPackages } from '../platform/sandbox/programs.js';
import { isContainer, sandboxOf } from '../platform/sandbox/settings.js';
import type { SandboxSpec } from '../platform/sandbox/spec.js';
import type { AgentConfig, Config } from '../project/config/schema.js';
import { driverFor } from './drivers/index.js';
import { findProgram } from './drivers/program.js';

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
  const name = agent.command?.[0] ?? agent.driver;
  const inImage = isContainer(settings.kind);
  const usesHostProgram = !inImage || (!settings.image && isVendorAgent(agent));
  // Search the person's PATH, because the job's PATH may include folders in the worktree, which agents can write.
  const found =
    usesHostProgram && (isAbsolute(name) || !name.includes('/')) ? await findProgram(name, shell, '/') : null;
  const readable = !found ? [] : inImage ? [withPackages(found)] : filesOfProgram(found);
  for (const word of agent.command ?? []) {
    const isFile = isAbsolute(word) && (await stat(word).catch(() => undefined))?.isFile();
    if (isFile && word !== process.execPath && !/^\/(usr|bin)\//.test(word)) readable.push(word);
  }
  const program = found && inImage ? await realpath(found) : name;
  return { readable, argv: argv.map((word, at) => (at === argv.indexOf(name) ? program : word)) };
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

/** Throws a UserError if an agent that is logged in outside the sandbox is not so inside. */
export async function checkLoginInSandbox(
  agent: AgentConfig,
  config: Config,
  shell: Env,
  checkout: string,
): Promise<void> {
  const settings = sandboxOf(config);
  if (!settings) return;
  const needs = driverFor(agent).needs(agent, withVariables(shell, config.env));
  const { loginCheck } = needs;
  // A wrapper inside the project exists only in a run's own worktree, so it cannot be tried here.
  const isInProject = agent.command?.some((word) => !isAbsolute(word) && existsSync(join(checkout, word)));
  if (!loginCheck || isInProject) return;
  const { failed, said } = await probe(settings, shell, checkout, async (job, dir) =>
    withSandboxAccess(await withAgent({ ...job, ...loginCheck }, agent, needs, join(dir, 'agent')), {
      variables: Object.keys(config.env),
    }),
  );
  if (!failed) return;
  throw new UserError(
    `In the ${settings.kind} sandbox, ${agent.driver} does not start or does not find its login: ${said}`,
    {
      next: `Name what it needs in sandbox.readable_paths or sandbox.variables, or give it an API key. ${WITHOUT_SANDBOX}`,
    },
  );
}
