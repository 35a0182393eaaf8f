import { withSandboxAccess } from '../../platform/sandbox/job.js';
import { faultyFilesOf } from '../checks/faulty-files.js';
import type { GateContext } from '../context.js';
import { gateResult } from '../evidence.js';
import type { GateResult } from '../proof.js';
import { checkOut, cloneLabel, commitOf, setUpClone } from '../trees/clone.js';
import { hookEnv } from '../trees/env.js';
import { shellJob, trialOf } from '../trials/shell-job.js';
import type { Trial } from '../trials/trial.js';

export interface Candidate {
  commit: string;
  signing: 'signed' | 'failed' | 'off';
  gate: GateResult;
}

/** Commits the files of `commit` on `parent` in the clean clone, which must be set up, with the repository's hooks. */
export async function tryCommit(
  context: GateContext,
  label: string,
  { commit, parent, message, note }: { commit: string; parent: string; message: string; note: string },
): Promise<Trial> {
  const job = await context.step.job(label, async () => {
    await context.step.note(note);
    await checkOut(context, commit);
    const { argv, cwd, env, reads } = await context.workspace.stageCommit(parent, message);
    const job = shellJob(context, 'clone', '');
    // What git needs is added; the person's own variables must not undo `config.env`.
    const forGit = Object.entries(env).filter(
      ([name, value]) => name.startsWith('GIT_') || context.env[name] !== value,
    );
    return withSandboxAccess(
      { ...job, argv, cwd, env: { ...hookEnv(context), ...Object.fromEntries(forGit) } },
      { readable: reads },
    );
  });
  return trialOf(job);
}

/**
 * Commits the work with the repository's hooks. If they reject it, it is committed without them, so that the other
 * gates can still judge it.
 */
export function makeCandidate(
  context: GateContext,
  { tree, parent, message }: { tree: string; parent: string; message: string },
): Promise<Candidate> {
  return context.step.once('candidate', async () => {
    const label = await cloneLabel(context, 'candidate');
    const commit = await commitOf(context, label, parent, async () => tree, message);
    const hookless = (summary: string, { tail, log }: Trial): Candidate => ({
      commit,
      signing: 'off',
      gate: gateResult('commit', 'red', summary, { evidence: tail, log }),
    });

    const setup = await setUpClone(context, label, commit);
    if (!setup.passed) return hookless(`The commit hooks could not run: the setup command ${setup.outcome}.`, setup);
    const trial = await tryCommit(context, label, {
      commit,
      parent,
      message,
      note: "Committing the change in a clean clone, with the repository's hooks",
    });
    if (!trial.passed) {
      const rejected = hookless(`A commit hook rejected the change: git commit ${trial.outcome}.`, trial);
      return { ...rejected, gate: { ...rejected.gate, files: await faultyFilesOf(context, commit, [trial]) } };
    }
    return {
      ...(await context.workspace.collectCommit()),
      gate: gateResult('commit', 'green', 'The change was committed.'),
    };
  });
}
