import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { groupsOf } from '../../platform/lists.js';
import { digestOf, listPaths } from '../../platform/text.js';
import { nextCommand } from '../state/needs.js';
import type { RunState } from '../state/state.js';
import type { MergeStatus } from './merge-status.js';
import { mergeStep, type NextStep } from './next-step.js';
import { readReceipt, type PullReceipt } from './pull-receipt.js';
import { describeDrift, lacksDependency, refreshCommand, type Drift, type SinceDelivery } from './stale.js';

/** What has become of a run's branch since it was delivered. */
export interface BranchStatus extends Drift {
  merged: boolean;
  stale: boolean;
  /** The files in which it conflicts with its base as that is now. */
  conflicts: string[];
  /** The stories that it is built on, and that the base does not hold yet. */
  after: string[];
  pull_request: Omit<PullReceipt, 'format'> | null;
}

/** The cache saves asking git about every story each time. Deleting it loses nothing. */
interface Cache {
  format: 2;
  /** By run id. `tips` identifies the branch tips that the answer was worked out from. */
  statuses: Record<string, MergeStatus & { delivered: string | null; tips: string }>;
}

interface Branches {
  tips: Map<string, string>;
  /** For each branch name, the tips of the local branch and of each remote's copy. */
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

/**
 * Returns the merge status of one project's delivered runs. While none of their branches has moved, git is not asked.
 */
async function cachedMergeStatuses(
  homeDir: string,
  root: string,
  states: RunState[],
  { tips, byName }: Branches,
): Promise<Cache['statuses']> {
  const file = join(homeDir, 'history', `branches-${digestOf(root).slice(0, 16)}.json`);
  const kept = await readJsonIfExists<Cache>(file).catch(() => undefined);
  const ofAll = digestOf([...tips].join());
  const tipsOf = ({ baseRef, branch, dependencies = [] }: RunState): string => {
    const names = [baseRef, branch, ...dependencies.map((one) => one.branch)];
    // A base such as HEAD may be any branch, so then every tip counts.
    return byName.has(baseRef) ? names.map((name) => byName.get(name)).join(' ') : ofAll;
  };
  const statuses = { ...(kept?.format === 2 && kept.statuses) };
  const earlier = ({ id, delivered }: RunState) => (statuses[id]?.delivered === delivered ? statuses[id] : undefined);
  const open = states.filter((state) => earlier(state)?.tips !== tipsOf(state));
  if (open.length === 0) return statuses;

  const { mergeStatusesOf } = await import('./merge-status.js');
  for (const [state, status] of await mergeStatusesOf(open, earlier))
    statuses[state.id] = { ...status, delivered: state.delivered, tips: tipsOf(state) };
  await writeJson(file, { format: 2, statuses } satisfies Cache, { mode: 0o600, fsync: false }).catch(() => {});
  return statuses;
}

function sinceDelivery(
  { kind, branch, delivered }: RunState,
  status: MergeStatus,
  { tips, byName }: Branches,
): SinceDelivery | null {
  if (kind !== 'story' || status.mergedAt) return null;
  if (status.reverted) return 'reverted';
  if (!byName.has(branch)) return 'deleted';
  return (tips.get(branch) ?? delivered) === delivered ? null : 'changed';
}

/** The results are in the order of `states`. Where git fails, the branch counts as not merged. */
export async function branchStatusesOf(homeDir: string, states: RunState[]): Promise<BranchStatus[]> {
  const delivered = states.filter((state) => state.completed && state.delivered);
  const statuses = new Map<RunState, MergeStatus & { since: SinceDelivery | null }>();
  async function lookInto(root: string, own: RunState[]): Promise<void> {
    const branches = await branchesIn(root);
    const found = await cachedMergeStatuses(homeDir, root, own, branches);
    for (const state of own) {
      const status = found[state.id] as MergeStatus;
      // The branch of a run in the pool may just not have been fetched.
      if (state.pool && !branches.byName.has(state.branch) && !status.mergedAt && !status.reverted) continue;
      statuses.set(state, { ...status, since: sinceDelivery(state, status, branches) });
    }
  }
  await Promise.allSettled(groupsOf(delivered, ({ where }) => where.root).map(([root, own]) => lookInto(root, own)));
  return Promise.all(
    states.map(async (state) => {
      const { mergedAt = null, stale = [], since = null, conflicts = [], after = [] } = statuses.get(state) ?? {};
      const receipt = state.delivered ? await readReceipt(state) : undefined;
      return {
        merged: mergedAt !== null,
        stale: stale.length > 0 || since === 'changed',
        conflicts,
        after,
        stale_dependencies: stale,
        since_delivery: since,
        pull_request: receipt ? { url: receipt.url, problem: receipt.problem, follow: receipt.follow } : null,
      };
    }),
  );
}

const needsRefresh = ({ stale, stale_dependencies, conflicts }: BranchStatus): boolean =>
  (stale || conflicts.length > 0) && !lacksDependency(stale_dependencies);

export const nextCommandWith = (state: RunState, status: BranchStatus): string =>
  needsRefresh(status) ? refreshCommand(state.id) : nextCommand(state);

/** Says what keeps the branch from being merged as it is. */
function obstaclesOf(state: RunState, status: BranchStatus): string[] {
  const drift = describeDrift(state, status);
  if (status.conflicts.length === 0) return drift;
  const conflict = `It conflicts with ${state.baseRef} in ${listPaths(status.conflicts)}.`;
  return [
    conflict,
    ...(drift.length > 0 ? drift : [`\`${refreshCommand(state.id)}\` resolves that, and proves the result.`]),
  ];
}

/** What the person has to do about the branch, if anything. */
export function remarkOnBranch(state: RunState, status: BranchStatus): string {
  const problem = !status.merged && status.pull_request?.problem;
  const follow = status.merged ? undefined : status.pull_request?.follow;
  const isFollowed = follow?.status === 'following';
  if (follow?.status === 'merged') return `Its pull request is merged. Pull ${state.baseRef} to have it here.`;
  return [
    // While its pull request is followed, a conflict or a new commit needs nobody.
    ...(isFollowed && !follow.note ? [] : obstaclesOf(state, status)),
    ...(problem ? [`Its pull request ${isFollowed ? 'cannot be followed now' : 'failed'}: ${problem}`] : []),
    ...(follow?.note ? [`Its pull request waits. ${follow.note}`] : []),
  ].join(' ');
}

/** What to do with a story that has been delivered, as its branch and its base are now. */
export function nextStepOf(state: RunState, status: BranchStatus): NextStep {
  const { id, branch, baseRef } = state;
  if (!state.completed)
    return {
      text: 'It is being worked on again, so this is the review of its last delivery.',
      command: nextCommand(state),
    };
  if (status.merged) return { text: `It is merged into ${baseRef}.`, command: null };
  const obstacles = obstaclesOf(state, status).join(' ');
  if (obstacles) return { text: obstacles, command: needsRefresh(status) ? refreshCommand(id) : null };
  if (status.pull_request?.url)
    return { text: `Review and merge the pull request: ${status.pull_request.url}`, command: null };
  if (state.pool) return { text: `Fetch ${branch} and read its diff, then merge it.`, command: null };
  return mergeStep({ branch, baseRef, after: status.after });
}
