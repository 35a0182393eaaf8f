import { SCREENSHOTS_DIR } from '../run/folder/screenshots.js';
import { dirname, join } from 'node:path';
import type { TurnRequest } from '../agents/drivers/driver.js';
import { driverFor } from '../agents/drivers/index.js';
import { remindersDir } from '../agents/hooks/files.js';
import { withServers } from '../agents/mcp/servers.js';
import { withAgent } from '../agents/sandbox.js';
import { enclosureFor } from '../gates/trees/sandbox.js';
import { isPlainFileIn } from '../platform/files/links.js';
import type { JobSpec } from '../platform/jobs/job.js';
import { withSandboxAccess } from '../platform/sandbox/job.js';
import { isUnder } from '../platform/sandbox/mounts.js';
import type { SandboxSpec } from '../platform/sandbox/spec.js';
import { stepName } from '../run/folder/store.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import type { Site } from './site.js';

/** This folder replaces the agent's own settings folder. A resumed turn finds its conversation there, and no other. */
const agentFolderOf = (runDir: string, step: StepOf<'turn'>): string =>
  join(runDir, 'conversations', stepName(step.resumes?.outputsOf ?? step.id));

/**
 * Returns this run's logs, outputs, patches and screenshots that a prompt names. Agents wrote parts of the prompt, so
 * any other path is ignored.
 */
async function filesNamedIn(
  prompt: string,
  { runDir, state }: Pick<StepContext, 'runDir' | 'state'>,
): Promise<string[]> {
  const files: string[] = [];
  for (const folder of [
    join(runDir, 'steps'),
    join(state.where.record, 'patches'),
    join(state.where.record, SCREENSHOTS_DIR),
  ]) {
    for (const rest of prompt.split(`${folder}/`).slice(1)) {
      const path = join(folder, /^[^\s`]*[\w-]/.exec(rest)?.[0] ?? '');
      if (await isPlainFileIn(folder, path).catch(() => false)) files.push(path);
    }
  }
  return files;
}

/** Puts `job` in the sandbox, if the config asks for one. */
export async function turnInSandbox(
  context: StepContext,
  step: StepOf<'turn'>,
  { site, request, prompt }: { site: Site; request: TurnRequest; prompt: string },
  job: JobSpec,
): Promise<JobSpec> {
  const isBlind = site.top !== context.workspace.worktreeTop;
  const tree = enclosureFor(context, isBlind ? 'clone' : 'worktree');
  if (!tree) return job;
  const named = isBlind ? [] : (await filesNamedIn(prompt, context)).filter((path) => !isUnder(path, site.outputs));
  // The agent of `analyze` has to read the other runs' records.
  const records = context.plan.taskRun?.tally ? [dirname(context.state.where.record)] : [];
  const sandbox: SandboxSpec = {
    ...tree,
    ...(isBlind && { writable: [site.top], readable: [], lfs: undefined }),
    // The turns of a task run are concurrent and share no setup, so each gets its own home.
    ...(context.state.kind === 'task' && { home: `${tree.home}-${step.id}` }),
  };
  const needs = driverFor(request.agent).needs(request.agent, request.env);
  const ofAgent = await withAgent({ ...job, sandbox }, request.agent, needs, agentFolderOf(context.runDir, step));
  return withSandboxAccess(await withServers(ofAgent, request.mcpServers ?? []), {
    writable: [...request.writable, remindersDir(site.kit)],
    readable: [site.kit, site.inputs, ...named, ...records],
  });
}
