// Single test files can run in several clones at once. Each clone has its own setup and STORYRUN_TREE_ID.
import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_CLONES } from '../../platform/git/workspace/layout.js';
import { parseHost } from '../../platform/sandbox/hosts.js';
import { sandboxOf, type WithSandbox } from '../../platform/sandbox/settings.js';
import type { TestedChange } from '../diff/read-change.js';
import { cloneLabel, setUpClone } from '../trees/clone.js';
import { readSetup } from '../trees/setup-state.js';
import { passesExcept } from './trial.js';
import { passesAlone, tryAlone, tryVariant } from './variant.js';

/** What a checkout and the start of a job add to a command, roughly. */
const OVERHEAD_MS = 150;

/** Tests that use a service, on this machine or at a port of another, could damage each other's data there. */
export const usesService = (config: WithSandbox): boolean =>
  !!sandboxOf(config)
    ?.allowed_hosts.map(parseHost)
    .some((rule) => rule?.isLoopback || ![80, 443].includes(rule?.port ?? 443));

/** Only where each job has ports and temporary files of its own can two of them not fail each other. */
export function isIsolated(config: WithSandbox): boolean {
  const kind = sandboxOf(config)?.kind;
  return kind !== undefined && kind !== 'seatbelt' && !usesService(config);
}

const SAMPLE_MS = 80;

/** A sample of this moment, since the load average would count work of the gates that has ended. */
export async function idleCores(): Promise<number> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);
  const before = idleMs();
  await sleep(SAMPLE_MS);
  return Math.min(availableParallelism(), Math.ceil((idleMs() - before) / SAMPLE_MS - 0.25));
}

/** A further clone must save more of `workMs` than its setup takes. */
export const cloneCount = (workMs: number, setupMs: number, cores: number): number =>
  Math.max(1, Math.min(MAX_CLONES, cores, Math.floor(workMs / (setupMs + 2 * OVERHEAD_MS))));

/** Unlike `Promise.all`, it leaves no work going on behind an error. */
export async function allOrFirstError<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/**
 * Returns the change in each clone that is worth having for so many trials of `files`. There is more than one only if
 * the files pass in all of them, and without isolation at the same time, which tests that need a fixed port do not.
 */
export async function clonesFor(change: TestedChange, files: string[], trials: number): Promise<TestedChange[]> {
  const { context, candidate, earlierProof, suite } = change;
  if (files[0] === undefined || trials === 0 || earlierProof || change.beforeTrial || usesService(context.config))
    return [change];
  const workMs = trials * ((await tryAlone(change, candidate, files[0])).ms + OVERHEAD_MS);
  const count = await context.step.once('clones', async () => {
    const second = { ...context, workspace: context.workspace.inClone(2) };
    const cores = await (context.freeCores ?? idleCores)();
    // A second clone that is set up already costs nothing more, and one sample of the cores is easily too low.
    const least = trials > 1 && isIsolated(context.config) && (await readSetup(second, 'clone')).ready ? 2 : 1;
    return Math.max(least, cloneCount(workMs, (await readSetup(context, 'clone')).ready?.ms ?? 0, cores));
  });
  const more = Array.from({ length: count - 1 }, (_, at) => ({
    ...change,
    context: { ...context, workspace: context.workspace.inClone(at + 2) },
  }));
  const setups = more.map(async ({ context }, at) =>
    setUpClone(context, await cloneLabel(context, `clone-${at + 2}`), candidate),
  );
  if (more.length === 0 || !(await allOrFirstError(setups)).every(({ passed }) => passed)) return [change];

  const tree = (): Promise<string> => context.workspace.treeOf(candidate);
  for (const only of files) {
    const note = `Running ${only} in ${count} clones at once`;
    const inFirst = async (): Promise<boolean> =>
      isIsolated(context.config) ||
      passesExcept(await tryVariant(change, { name: 'at once', tree, note, only, expects: 'either' }), suite.excused);
    const passes = [inFirst(), ...more.map((clone) => passesAlone(clone, candidate, only))];
    if ((await allOrFirstError(passes)).includes(false)) return [change];
  }
  return [change, ...more];
}
