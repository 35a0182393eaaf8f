import { dirname, join } from 'node:path';
import { entryAt, exists, listFolder } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { staysIn } from '../../platform/files/links.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import { CLONE_NUMBERS } from '../../platform/git/workspace/layout.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import type { GateContext } from '../context.js';
import { dirOf, shellJob, trialOf } from '../trials/shell-job.js';
import { describeTrial } from '../trials/trial.js';
import { copyFromCheckout, isThere, setupDigest } from './copied-files.js';
import { nameOfTree, type TreeName } from './env.js';
import { holdsDependencies, isCache } from './setup-output.js';
import { readSetup, writeSetup } from './setup-state.js';

export type SetupResult = { ok: true } | { ok: false; summary: string; evidence: string[]; log?: string };

/**
 * Lists each path that the setup left, and each package in a folder of dependencies, to notice later if an agent
 * removes one.
 */
async function listSetupOutput({ workspace, config }: Pick<GateContext, 'workspace' | 'config'>): Promise<string[]> {
  if (!config.setup_command && config.copy_files.length + config.build_state.length === 0) return [];
  const isReport = pathMatcher(config.test_report ? [config.test_report] : []);
  const provided: string[] = [];
  for (const path of (await workspace.untrackedInWorktree()).filter((one) => !isCache(one) && !isReport(one))) {
    const isFolder = entryAt(join(workspace.worktreeDir, path))?.isDirectory();
    const names = isFolder && holdsDependencies(path) ? await listFolder(join(workspace.worktreeDir, path)) : [];
    provided.push(
      isFolder ? `${path}/` : path,
      ...names.filter((name) => !name.startsWith('.')).map((name) => `${path}/${name}`),
    );
  }
  return provided;
}

/**
 * Whether all of `paths` still exist. A folder, whose path ends in a slash, may have been replaced by a link. That link
 * is removed, or the next setup would write to wherever it leads.
 */
async function isSetupOutputIntact({ workspace }: Pick<GateContext, 'workspace'>, paths: string[]): Promise<boolean> {
  let isWhole = true;
  for (const path of paths) {
    const full = join(workspace.worktreeDir, path.replace(/\/$/, ''));
    const isReplaced = path.endsWith('/') && entryAt(full)?.isSymbolicLink();
    if (isReplaced && (await staysIn(workspace.worktreeTop, dirname(full)))) await remove(full);
    isWhole &&= await isThere(full);
  }
  return isWhole;
}

/**
 * Copies files into the worktree and runs the setup command, and does so again if an agent has removed some of the
 * result. `tree` is what the worktree holds now, and `fresh` says that it was just made.
 */
export async function setUpWorktree(context: GateContext, tree: string, { fresh = false } = {}): Promise<SetupResult> {
  const { life, ready, used } = await readSetup(context, 'worktree');
  const label = `worktree-setup-${tree.slice(0, 12)}-${life}`;
  return context.step.once(label, async (): Promise<SetupResult> => {
    const digest = await setupDigest(context, tree);
    const isWhole = await isSetupOutputIntact(context, ready?.keep ?? []);
    if (!fresh && isWhole && ready?.digest === digest) return { ok: true };

    const begin = async (): Promise<void> => {
      await writeSetup(context, 'worktree', { life, used: true });
      await copyFromCheckout(context, context.workspace.worktreeDir, fresh || !used);
    };
    const command = context.config.setup_command;
    if (command) {
      const prepare = async (): Promise<JobSpec> => {
        await context.step.note(`Setting up the ${context.workspace.isBeside ? 'second ' : ''}worktree`, 'setup');
        await begin();
        return shellJob(context, 'worktree', command);
      };
      const trial = await trialOf(await context.step.job(label, prepare, 'setup'));
      const summary = describeTrial('The setup command', trial);
      if (!trial.passed) return { ok: false, summary, evidence: trial.tail, log: trial.log };
    } else {
      await begin();
    }
    await writeSetup(context, 'worktree', {
      life,
      used: true,
      ready: { digest, keep: await listSetupOutput(context) },
    });
    return { ok: true };
  });
}

/** Runs the teardown command in each tree that was set up. A failure is logged, and stops nothing. */
export async function tearDown(context: GateContext): Promise<void> {
  await tearDownTree(context, 'worktree');
  await tearDownTree({ ...context, workspace: context.workspace.beside() }, 'worktree');
  for (const number of CLONE_NUMBERS)
    await tearDownTree({ ...context, workspace: context.workspace.inClone(number) }, 'clone');
}

async function tearDownTree(context: GateContext, tree: TreeName): Promise<void> {
  const { life, used } = await readSetup(context, tree);
  if (!used) return;
  const [command, name] = [context.config.teardown_command, nameOfTree(context, tree)];
  const what = name === 'beside' ? 'second worktree' : tree;
  if (command && (await exists(dirOf(context, tree)))) {
    const trial = await trialOf(
      await context.step.job(`${name}-teardown-${life}`, async () => shellJob(context, tree, command)),
    );
    if (!trial.passed)
      await context.step.note(`The teardown command ${trial.outcome} in the ${what}. See ${trial.log}`);
  } else if (command) await context.step.note(`The ${what} is gone, so the teardown command could not run there`);
  await writeSetup(context, tree, { life: life + 1, used: false });
}
