// Keeps the clean clone set up between trials. The clone is changed only inside `once` or a job's `prepare`, so it
// never changes under a running job.
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobSpec } from '../../platform/jobs/job.js';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import { shellJob, trialOf } from '../trials/shell-job.js';
import { isThere, copyFromCheckout, setupDigest } from './copied-files.js';
import { holdsDependencies, installsSource, isCache, mayBeBuilt } from './setup-output.js';
import type { Trial } from '../trials/trial.js';
import { readSetup, writeSetup, type SetupState } from './setup-state.js';
import type { GateContext } from '../context.js';

interface SetupPlan {
  digest: string;
  keep: string[];
}

/**
 * Returns the label for work in the clone. Each teardown changes the labels, so that results recorded before it are not
 * used again.
 */
export async function cloneLabel(context: GateContext, label: string): Promise<string> {
  const { life } = await readSetup(context, 'clone');
  return life === 0 ? label : `${label}-life${life}`;
}

async function planSetup(context: GateContext, commit: string): Promise<SetupPlan | null> {
  const [{ ready }, digest] = await Promise.all([readSetup(context, 'clone'), setupDigest(context, commit)]);
  if (ready?.digest !== digest) return { digest, keep: [] };
  const there = await Promise.all(ready.keep.map((path) => isThere(join(context.workspace.cloneDir, path))));
  if (there.includes(false)) return { digest, keep: [] };
  const { built } = ready;
  if (!built || built.tree === (await context.workspace.treeOf(commit))) return null;
  return { digest, keep: ready.keep.filter((path) => !built.paths.includes(path)) };
}

async function findSetupOutput(
  context: GateContext,
  commit: string,
): Promise<Omit<NonNullable<SetupState['ready']>, 'digest'>> {
  const { workspace, config } = context;
  const isReport = pathMatcher(config.test_report ? [config.test_report] : []);
  const keep = (await workspace.untrackedInClone())
    .map(cleanPattern)
    .filter((path) => !isCache(path) && !isReport(path));
  if (!config.setup_command) return { keep };
  const isCopied = pathMatcher(config.copy_files);
  const paths: string[] = [];
  for (const path of keep.filter((left) => !isCopied(left))) {
    const stats = await lstat(join(workspace.cloneDir, path)).catch(() => undefined);
    if (stats?.isDirectory() ? mayBeBuilt(`${path}/`) : stats?.size && mayBeBuilt(path)) paths.push(path);
  }
  const builds = paths.length > 0 || installsSource(config.setup_command);
  return builds ? { keep, built: { tree: await workspace.treeOf(commit), paths } } : { keep };
}

/** Sets the clone up for `commit`, unless its last setup is still valid. */
export function setUpClone(context: GateContext, label: string, commit: string): Promise<Trial> {
  return context.step.once(`${label}.setup`, async () => {
    let trial: Trial = { passed: true, outcome: 'passed', tail: [], ms: 0 };
    // A setup clears the stored state when it begins. So a step that is entered again gets a plan here, and attaches to
    // the running job.
    const plan = await planSetup(context, commit);
    if (!plan) return trial;

    const started = Date.now();
    const { life } = await readSetup(context, 'clone');
    const begin = async (): Promise<void> => {
      await writeSetup(context, 'clone', { life, used: true });
      await context.workspace.checkoutClone(commit, { keep: plan.keep });
      await copyFromCheckout(context, context.workspace.cloneDir, false);
    };
    const command = context.config.setup_command;
    if (command) {
      const prepare = async (): Promise<JobSpec> => {
        await context.step.note('Setting up the clean clone', 'setup');
        await begin();
        return shellJob(context, 'clone', command);
      };
      trial = await trialOf(await context.step.job(`${label}.setup`, prepare, 'setup'));
      if (!trial.passed) return { ...trial, fault: 'setup' };
    } else {
      await begin();
    }
    const ready = { digest: plan.digest, ms: Date.now() - started, ...(await findSetupOutput(context, commit)) };
    await writeSetup(context, 'clone', { life, used: true, ready });
    return trial;
  });
}

/** Leaves `commit` and what the setup made in the clone, and nothing else but the last build if that is asked for. */
export async function checkOut(context: GateContext, commit: string, { keepsBuild = false } = {}): Promise<void> {
  // Some build tools compare times in whole seconds, and would take the last trial's output for up to date.
  if (!context.config.build_state.every(holdsDependencies)) await sleep(1020 - (Date.now() % 1000));
  const { lastBuild, ...state } = await readSetup(context, 'clone');
  if (lastBuild && !keepsBuild) await writeSetup(context, 'clone', state);
  const keep = [...(state.ready?.keep ?? []), ...((keepsBuild && lastBuild?.paths) || [])];
  await context.workspace.checkoutClone(commit, { keep });
}

/** Commits `tree` and records the commit, so that a step that is entered again gets the same one. */
export function commitOf(
  context: GateContext,
  label: string,
  parent: string,
  tree: () => Promise<string>,
  message = 'Trial',
): Promise<string> {
  return context.step.once(`${label}.commit`, async () => context.workspace.commitTree(await tree(), parent, message));
}
