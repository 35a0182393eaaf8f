import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { groupsOf } from '../../platform/lists.js';
import { digestOf } from '../../platform/text.js';
import { nextCommand } from '../state/needs.js';
import type { RunState } from '../state/state.js';
import type { Fate } from './merge-status.js';
import { readReceipt } from './pull-receipt.js';
import { describeDrift, lacksDependency, refreshCommand, type Drift, type SinceDelivery } from './stale.js';

/** What has become of a run's branch since it was delivered. */
export interface BranchStatus extends Drift {
  merged: boolean;
  stale: boolean;
  pull_request: { url: string | null; problem: string | null } | null;
}

/** Spares asking git about every story at every look. Deleting it loses nothing. */
interface Cache {
  format: 1;
  /** By id. `tips` stands for the branches that the answer rests on. */
  fates: Record<string, Fate & { delivered: string | null; tips: string }>;
}

interface Branches {
  tips: Map<string, string>;
  /** The tips of all that a run may know by a name: its own branch, and each remote's copy. */
  byName: Map<string, string>;
}

/** Every local and fetched branch, and its tip. */
async function branchesIn(root: string): Promise<Branches> {
  const args = ['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads', 'refs/remotes'];
  const lines = (await Git.at(root).run(args)).split('\n');
  const tips = new Map(lines.map((line) => line.split(' ') as [string, string]));
  const byName = new Map<string, string>();
  for (const [name, tip = ''] of tips)
    for (const one of [name, name.replace(/^[^/]*\//, '')]) byName.set(one, (byName.get(one) ?? '') + tip.slice(0, 12));
  return { tips, byName };
}

/** Of one project's delivered runs. While none of their branches has moved, it asks git nothing. */
async function fatesIn(
  homeDir: string,
  root: string,
  states: RunState[],
  { tips, byName }: Branches,
): Promise<Cache['fates']> {
  const file = join(homeDir, 'history', `branches-${digestOf(root).slice(0, 16)}.json`);
  const kept = await readJsonIfExists<Cache>(file).catch(() => undefined);
  const ofAll = digestOf([...tips].join());
  const tipsOf = ({ baseRef, branch, dependencies = [] }: RunState): string => {
    const names = [baseRef, branch, ...dependencies.map((one) => one.branch)];
    // A base such as HEAD may be any of them.
    return byName.has(baseRef) ? names.map((name) => byName.get(name)).join(' ') : ofAll;
  };
  const fates = { ...(kept?.format === 1 && kept.fates) };
  const earlier = ({ id, delivered }: RunState) => (fates[id]?.delivered === delivered ? fates[id] : undefined);
  const open = states.filter((state) => earlier(state)?.tips !== tipsOf(state));
  if (open.length === 0) return fates;

  const { fatesOf } = await import('./merge-status.js');
  for (const [state, fate] of await fatesOf(open, earlier))
    fates[state.id] = { ...fate, delivered: state.delivered, tips: tipsOf(state) };
  await writeJson(file, { format: 1, fates } satisfies Cache, { mode: 0o600, fsync: false }).catch(() => {});
  return fates;
}

function sinceDelivery(
  { kind, branch, delivered }: RunState,
  fate: Fate,
  { tips, byName }: Branches,
): SinceDelivery | null {
  if (kind !== 'story' || fate.mergedAt) return null;
  if (fate.reverted) return 'reverted';
  if (!byName.has(branch)) return 'deleted';
  return (tips.get(branch) ?? delivered) === delivered ? null : 'changed';
}

/** In the order of `states`. A question to git that fails is a no. */
export async function branchStatusesOf(homeDir: string, states: RunState[]): Promise<BranchStatus[]> {
  const delivered = states.filter((state) => state.completed && state.delivered);
  const fates = new Map<RunState, Fate & { since: SinceDelivery | null }>();
  async function lookInto(root: string, own: RunState[]): Promise<void> {
    const branches = await branchesIn(root);
    const found = await fatesIn(homeDir, root, own, branches);
    for (const state of own) {
      const fate = found[state.id] as Fate;
      // The branch of a run in the pool may just not have been fetched.
      if (state.pool && !branches.byName.has(state.branch) && !fate.mergedAt && !fate.reverted) continue;
      fates.set(state, { ...fate, since: sinceDelivery(state, fate, branches) });
    }
  }
  await Promise.allSettled(groupsOf(delivered, ({ where }) => where.root).map(([root, own]) => lookInto(root, own)));
  return Promise.all(
    states.map(async (state) => {
      const { mergedAt = null, stale = [], since = null } = fates.get(state) ?? {};
      const receipt = state.delivered ? await readReceipt(state) : undefined;
      return {
        merged: mergedAt !== null,
        stale: stale.length > 0 || since === 'changed',
        stale_dependencies: stale,
        since_delivery: since,
        pull_request: receipt ? { url: receipt.url, problem: receipt.problem } : null,
      };
    }),
  );
}

export const nextCommandWith = (state: RunState, { stale, stale_dependencies }: BranchStatus): string =>
  stale && !lacksDependency(stale_dependencies) ? refreshCommand(state.id) : nextCommand(state);

/** What the person has to do about the branch, if anything. */
export function remarkOnBranch(state: RunState, status: BranchStatus): string {
  const problem = !status.merged && status.pull_request?.problem;
  return [...describeDrift(state, status), ...(problem ? [`Its pull request failed: ${problem}`] : [])].join(' ');
}
