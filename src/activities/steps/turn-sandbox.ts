import { realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import type { TurnRequest } from '../../agents/driver.js';
import { driverFor } from '../../agents/drivers.js';
import { remindersDir } from '../../agents/kit.js';
import { findProgram } from '../../agents/program.js';
import { isUnder } from '../../core/sandbox/mounts.js';
import type { StepOf } from '../../core/run/state.js';
import { enclosureFor } from '../../gates/sandbox.js';
import type { JobSpec } from '../../host/jobs/job.js';
import { isPlainFileIn } from '../../host/links.js';
import { stepName } from '../../host/runs/store.js';
import { opening, type Enclosure } from '../../host/sandbox/enclosure.js';
import { filesOfProgram, withPackages } from '../../host/sandbox/programs.js';
import type { Desk } from '../desk.js';
import type { Site } from './turn-site.js';

/** Takes the place of the agent's own folder. A turn that is resumed finds its conversation there, and no other. */
const agentFolderOf = (runDir: string, step: StepOf<'turn'>): string =>
  join(runDir, 'conversations', stepName(step.resumes?.outputsOf ?? step.id));

/** The logs, outputs and patches of this run that a prompt points to. Agents wrote parts of it, so no other file counts. */
async function filesNamedIn(prompt: string, { runDir, state }: Desk): Promise<string[]> {
  const files: string[] = [];
  for (const folder of [join(runDir, 'steps'), join(state.where.record, 'patches')]) {
    for (const rest of prompt.split(`${folder}/`).slice(1)) {
      const path = join(folder, /^[^\s`]*[\w-]/.exec(rest)?.[0] ?? '');
      if (await isPlainFileIn(folder, path).catch(() => false)) files.push(path);
    }
  }
  return files;
}

/** The agent's program, and the files that its command names. An image that the person chose brings its own program. */
async function agentsFiles(
  { agent }: TurnRequest,
  argv: string[],
  { settings, shell }: Enclosure,
): Promise<{ argv: string[]; readable: string[] }> {
  // A driver may put a script of its own before the program.
  const name = agent.command?.[0] ?? agent.driver;
  const inImage = settings.kind !== 'bubblewrap';
  const isLent = !inImage || (!settings.image && agent.driver !== 'command');
  // By the person's PATH: the job's may lead through the worktree.
  const found = isLent && (isAbsolute(name) || !name.includes('/')) ? await findProgram(name, shell, '/') : null;
  const readable = !found ? [] : inImage ? [withPackages(found)] : filesOfProgram(found);
  for (const word of agent.command ?? []) {
    const isFile = isAbsolute(word) && (await stat(word).catch(() => undefined))?.isFile();
    if (isFile && word !== process.execPath && !/^\/(usr|bin)\//.test(word)) readable.push(word);
  }
  const program = found && inImage ? await realpath(found) : name;
  return { readable, argv: argv.map((word, at) => (at === argv.indexOf(name) ? program : word)) };
}

/** `job` in the sandbox, if the config asks for one. */
export async function turnInSandbox(
  desk: Desk,
  step: StepOf<'turn'>,
  { site, request, prompt }: { site: Site; request: TurnRequest; prompt: string },
  job: JobSpec,
): Promise<JobSpec> {
  const isBlind = site.top !== desk.workspace.worktreeTop;
  const tree = enclosureFor(desk, isBlind ? 'clone' : 'worktree');
  if (!tree) return job;
  const { folder, variables, hosts } = driverFor(request.agent).needs(request.agent, request.env);
  const { argv, readable } = await agentsFiles(request, job.argv, tree);
  const named = isBlind ? [] : (await filesNamedIn(prompt, desk)).filter((path) => !isUnder(path, site.outputs));
  // An analyst is sent to the other runs' records.
  const records = desk.plan.errand?.tally ? [dirname(desk.state.where.record)] : [];
  const sandbox: Enclosure = {
    ...tree,
    ...(isBlind && { writable: [site.top], readable: [], standIns: {} }),
    // An errand's turns run side by side, and have no setup to share.
    ...(desk.state.kind === 'errand' && { home: `${tree.home}-${step.id}` }),
    agentFolder: folder && { ...folder, dir: agentFolderOf(desk.runDir, step) },
  };
  return opening(
    { ...job, argv, sandbox },
    {
      writable: [...request.writable, remindersDir(site.kit)],
      readable: [site.kit, site.inputs, ...readable, ...named, ...records],
      variables,
      hosts,
    },
  );
}
