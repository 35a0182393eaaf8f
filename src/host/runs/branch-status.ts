import { join } from 'node:path';
import { describeStale, refreshCommand, type Staleness } from '../../core/refresh/stale.js';
import { nextCommand } from '../../core/run/needs.js';
import type { RunState } from '../../core/run/state.js';
import { groupsOf } from '../../core/lists.js';
import { digestOf } from '../../core/text.js';
import { readJsonIfExists, writeJson } from '../files.js';
import { Git } from '../git/command.js';
import { readReceipt } from '../pulls/files.js';
import type { Fate } from './fates.js';

/** What has become of a run's branch since it was delivered. */
export interface BranchStatus {
  merged: boolean;
  stale: boolean;
  stale_dependencies: Staleness[];
  pull_request: { url: string | null; problem: string | null } | null;
}

/** Spares asking git about every story at every look. Deleting it loses nothing. */
interface Cache {
  format: 1;
  /** By id. `tips` stands for the branches that the answer rests on. */
  fates: Record<string, Fate & { delivered: string | null; tips: string }>;
}

/** Every local and fetched branch, as a name that a run may know it by, and its tip. */
async function branchesIn(root: string): Promise<[name: string, tip: string][]> {
  const args = ['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', 'refs/heads', 'refs/remotes'];
  return (await Git.at(root).run(args)).split('\n').flatMap((line) => {
    const [tip = '', name = ''] = line.split(' ');
    return [name, name.replace(/^[^/]*\//, '')].map((one): [string, string] => [one, tip]);
  });
}

/** Of one project's delivered runs. While none of their branches has moved, it takes one call of git. */
async function fatesIn(homeDir: string, root: string, states: RunState[]): Promise<Cache['fates']> {
  const file = join(homeDir, 'history', `branches-${digestOf(root).slice(0, 16)}.json`);
  const [branches, kept] = await Promise.all([branchesIn(root), readJsonIfExists<Cache>(file).catch(() => undefined)]);
  const byName = new Map<string, string>();
  for (const [name, tip] of branches) byName.set(name, (byName.get(name) ?? '') + tip.slice(0, 12));
  const ofAll = digestOf(branches.join());
  const tipsOf = ({ baseRef, branch, dependencies = [] }: RunState): string => {
    const names = [baseRef, branch, ...dependencies.map((one) => one.branch)];
    // A base such as HEAD may be any of them.
    return byName.has(baseRef) ? names.map((name) => byName.get(name)).join(' ') : ofAll;
  };
  const fates = { ...(kept?.format === 1 && kept.fates) };
  const earlier = ({ id, delivered }: RunState) => (fates[id]?.delivered === delivered ? fates[id] : undefined);
  const open = states.filter((state) => earlier(state)?.tips !== tipsOf(state));
  if (open.length === 0) return fates;

  const { fatesOf } = await import('./fates.js');
  for (const [state, fate] of await fatesOf(open, earlier))
    fates[state.id] = { ...fate, delivered: state.delivered, tips: tipsOf(state) };
  await writeJson(file, { format: 1, fates } satisfies Cache, { mode: 0o600, fsync: false }).catch(() => {});
  return fates;
}

/** In the order of `states`. A question to git that fails is a no. */
export async function branchStatusesOf(homeDir: string, states: RunState[]): Promise<BranchStatus[]> {
  const delivered = states.filter((state) => state.completed && state.delivered);
  const fates = new Map<RunState, Fate | undefined>();
  await Promise.all(
    groupsOf(delivered, ({ where }) => where.root).map(async ([root, own]) => {
      const found = await fatesIn(homeDir, root, own).catch(() => undefined);
      for (const state of own) fates.set(state, found?.[state.id]);
    }),
  );
  return Promise.all(
    states.map(async (state) => {
      const { mergedAt = null, stale = [] } = fates.get(state) ?? {};
      const receipt = state.delivered ? await readReceipt(state) : undefined;
      return {
        merged: mergedAt !== null,
        stale: stale.length > 0,
        stale_dependencies: stale,
        pull_request: receipt ? { url: receipt.url, problem: receipt.problem } : null,
      };
    }),
  );
}

export const nextCommandWith = (state: RunState, { stale }: BranchStatus): string =>
  stale ? refreshCommand(state.id) : nextCommand(state);

/** What the person has to do about the branch, if anything. */
export function remarkOnBranch(id: string, { merged, stale_dependencies, pull_request }: BranchStatus): string {
  return [
    stale_dependencies.length > 0 && describeStale(id, stale_dependencies),
    !merged && pull_request?.problem && `Its pull request failed: ${pull_request.problem}`,
  ]
    .filter(Boolean)
    .join(' ');
}
