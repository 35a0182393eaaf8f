// A run's work as the person's commands see it. Nothing here changes a file of the worktree or of the checkout.
import { join } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { Git, withoutRepositoryVariables } from '../../platform/git/command.js';
import { branchTip } from '../../platform/git/repository/repository.js';
import { Store } from '../../platform/git/store/store.js';
import type { Workspace } from '../../platform/git/types.js';
import { prefixOf, storeDirOf, worktreeTopOf } from '../../platform/git/workspace/layout.js';
import { reportPaths } from '../../project/report-paths.js';
import type { RunState } from '../state/state.js';
import { planOf } from './record.js';
import { readPlan } from './store.js';
import { openRunWorkspace, withEditsBeside } from './workspace.js';

export async function workspaceOf(state: RunState): Promise<Workspace> {
  const { config } = await readPlan(state.where.dir, state.plan);
  return openRunWorkspace(state, config, withoutRepositoryVariables(process.env));
}

/** Two versions, and the repository that holds them. */
export interface Range {
  git: Git;
  from: string;
  to: string;
}

/** With these options git runs no program that the repository names. */
export const DIFF_TREE = ['diff-tree', '-r', '--find-renames', '--no-ext-diff', '--no-textconv'];
export const treesOf = ({ from, to }: Range): string[] => [`${from}^{tree}`, `${to}^{tree}`];

/** A story that was reopened or refreshed holds what its last delivery added, which is no part of the change. */
export async function withoutReport(state: RunState): Promise<string[]> {
  const plan = state.kind === 'story' && state.delivered ? await planOf(state) : undefined;
  if (!plan) return [];
  return reportPaths(plan, state.id).map((path) => `:(exclude,literal)${join(prefixOf(state.where), path)}`);
}

/** Returns the range from the base to the work so far, or undefined until the run has a worktree. */
export async function workSoFar(state: RunState, { hasStore }: { hasStore: boolean }): Promise<Range | undefined> {
  const { where, tree, branch } = state;
  const base = state.build?.origin ?? state.base;
  if (!tree || state.kind === 'task') return undefined;
  const tested = state.completed ? (state.build ? state.parent : state.candidate?.commit) : undefined;
  if (hasStore && (await exists(storeDirOf(where.dir)))) {
    const { git } = new Store(storeDirOf(where.dir), where.top, withoutRepositoryVariables(process.env));
    // Once a build in place has stopped, the checkout may hold anything.
    const isLeft = state.build?.inPlace && state.hold;
    const isGone = !(await exists(where.worktree));
    if (tested || isLeft || (isGone && !state.beside)) return { git, from: base, to: tested ?? tree };
    const workspace = await workspaceOf(state);
    const now = isGone ? tree : await workspace.snapshot('looked-at');
    return { git, from: base, to: await withEditsBeside(workspace, state, now) };
  }
  const git = Git.at(where.top);
  const to = (tested && (await git.commitAt(tested))) ?? (await branchTip(where.top, branch));
  if (to) return { git, from: base, to };
  throw new UserError(`The work of ${state.id} is neither in this engine's home nor on a branch named ${branch}.`, {
    next: 'Set STORYRUN_HOME to the home that ran it, or fetch the branch.',
  });
}

/** Branches and stashes that someone made in the worktree after the run had stopped. No snapshot holds them. */
async function laterRefs({ where, updatedAt, published, base, parent }: RunState): Promise<string[]> {
  const top = worktreeTopOf(where.dir);
  // A job may have configured a remote that runs a command when git fetches a missing object from it.
  const git = Git.at(top).with({ GIT_DIR: join(top, '.git'), GIT_ALLOW_PROTOCOL: '' });
  const refs = await git.ask([
    'for-each-ref',
    '--format=%(committerdate:unix) %(objectname) %(refname:short)',
    'refs/heads',
    'refs/stash',
  ]);
  return (refs?.split('\n') ?? []).flatMap((line) => {
    const [seconds, commit = '', name = ''] = line.split(' ');
    const isLater = Number(seconds) >= Math.floor(updatedAt / 1000) && ![published, base, parent].includes(commit);
    return isLater ? name : [];
  });
}

/** What the worktree holds beyond the run's last snapshot. */
export async function unsavedWork(state: RunState, workspace: Workspace): Promise<{ paths: string[]; refs: string[] }> {
  if (!(await exists(workspace.worktreeTop))) return { paths: [], refs: [] };
  const changes = await workspace.changes(state.tree ?? state.base, await workspace.snapshot('looked-at'));
  return { paths: changes.map(({ path }) => path), refs: await laterRefs(state) };
}
