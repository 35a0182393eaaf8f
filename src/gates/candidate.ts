import { opening } from '../platform/sandbox/enclosure.js';
import { checkOut, cloneLabel, commitOf, setUpClone } from './clone.js';
import { shellJob, trialOf } from './command.js';
import { hookEnv } from './env.js';
import type { GateResult } from './proof.js';
import { gateResult } from './rules/evidence.js';
import type { Trial } from './rules/trial.js';
import type { GateContext } from './types.js';

export interface Candidate {
  commit: string;
  signing: 'signed' | 'failed' | 'off';
  gate: GateResult;
}

/** Commits the files of `commit` on `parent` in the clean clone, which must be set up, with the repository's hooks. */
export async function tryCommit(
  lab: GateContext,
  label: string,
  { commit, parent, message, note }: { commit: string; parent: string; message: string; note: string },
): Promise<Trial> {
  const job = await lab.step.job(label, async () => {
    await lab.step.note(note);
    await checkOut(lab, commit);
    const { argv, cwd, env, reads } = await lab.workspace.stageCommit(parent, message);
    const job = shellJob(lab, 'clone', '');
    // What git needs is added; the person's own variables must not undo `config.env`.
    const forGit = Object.entries(env).filter(([name, value]) => name.startsWith('GIT_') || lab.env[name] !== value);
    return opening({ ...job, argv, cwd, env: { ...hookEnv(lab), ...Object.fromEntries(forGit) } }, { readable: reads });
  });
  return trialOf(job);
}

/** When the hooks reject it, the candidate is a commit without them, so that the other gates can still judge it. */
export function makeCandidate(
  lab: GateContext,
  { tree, parent, message }: { tree: string; parent: string; message: string },
): Promise<Candidate> {
  return lab.step.once('candidate', async () => {
    const label = await cloneLabel(lab, 'candidate');
    const commit = await commitOf(lab, label, parent, async () => tree, message);
    const hookless = (summary: string, { tail, log }: Trial): Candidate => ({
      commit,
      signing: 'off',
      gate: gateResult('commit', 'red', summary, { evidence: tail, log }),
    });

    const setup = await setUpClone(lab, label, commit);
    if (!setup.passed) return hookless(`The commit hooks could not run: the setup command ${setup.outcome}.`, setup);
    const trial = await tryCommit(lab, label, { commit, parent, message, note: 'Committing the candidate' });
    if (!trial.passed) return hookless(`A commit hook rejected the change: git commit ${trial.outcome}.`, trial);
    return {
      ...(await lab.workspace.collectCommit()),
      gate: gateResult('commit', 'green', 'The change was committed.'),
    };
  });
}
