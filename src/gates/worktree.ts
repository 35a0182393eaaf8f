import { sentenceOn } from '../core/gates/trial.js';
import { exists } from '../host/files.js';
import type { JobSpec } from '../host/jobs/job.js';
import { dirOf, shellJob, trialOf } from './command.js';
import { provide, setupDigest } from './provisions.js';
import { readSetup, writeSetup } from './setup-state.js';
import type { Lab } from './types.js';

export type SetupResult = { ok: true } | { ok: false; summary: string; evidence: string[]; log?: string };

/** Gives the worktree what git does not. `tree` is what it holds now; `fresh` says that it was just made. */
export async function setUpWorktree(lab: Lab, tree: string, { fresh = false } = {}): Promise<SetupResult> {
  const { life, ready, used } = await readSetup(lab, 'worktree');
  const label = `worktree-setup-${tree.slice(0, 12)}-${life}`;
  return lab.step.once(label, async (): Promise<SetupResult> => {
    const digest = await setupDigest(lab, tree);
    if (!fresh && ready?.digest === digest) return { ok: true };

    const begin = async (): Promise<void> => {
      await writeSetup(lab, 'worktree', { life, used: true });
      await provide(lab, lab.workspace.worktreeDir, fresh || !used);
    };
    const command = lab.config.setup_command;
    if (command) {
      const prepare = async (): Promise<JobSpec> => {
        await lab.step.note('Setting up the worktree', 'setup');
        await begin();
        return shellJob(lab, 'worktree', command);
      };
      const trial = await trialOf(await lab.step.job(label, prepare, 'setup'));
      const summary = sentenceOn('The setup command', trial);
      if (!trial.passed) return { ok: false, summary, evidence: trial.tail, log: trial.log };
    } else {
      await begin();
    }
    await writeSetup(lab, 'worktree', { life, used: true, ready: { digest, keep: [] } });
    return { ok: true };
  });
}

/** Undoes the setup in each tree that had one. A failure is told, and stops nothing. */
export async function tearDown(lab: Lab): Promise<void> {
  const command = lab.config.teardown_command;
  for (const tree of ['worktree', 'clone'] as const) {
    const { life, used } = await readSetup(lab, tree);
    if (!used) continue;
    if (command && (await exists(dirOf(lab, tree)))) {
      const trial = await trialOf(
        await lab.step.job(`${tree}-teardown-${life}`, async () => shellJob(lab, tree, command)),
      );
      if (!trial.passed) await lab.step.note(`The teardown command ${trial.outcome} in the ${tree}. See ${trial.log}`);
    } else if (command) await lab.step.note(`The ${tree} is gone, so the teardown command could not run there`);
    await writeSetup(lab, tree, { life: life + 1, used: false });
  }
}
