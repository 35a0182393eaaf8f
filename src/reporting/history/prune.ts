// Deletes old reports in one commit on the base branch. The commit is built without touching the person's index.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { publish } from '../../platform/git/repository/branches.js';
import { Git } from '../../platform/git/command.js';
import { prefixOf, storeDirOf, toProjectPath } from '../../platform/git/workspace/layout.js';
import { PRUNED_TRAILER } from '../../platform/git/repository/pruned.js';
import { branchTip, isCheckedOut, resolveBase, uncommittedPaths } from '../../platform/git/repository/repository.js';
import { signedCommit, signsCommits } from '../../platform/git/store/signing.js';
import { Store } from '../../platform/git/store/store.js';
import { ABSENT, amongPaths, entriesOf, withEntries } from '../../platform/git/store/trees.js';
import type { Project } from '../../platform/git/types.js';
import type { Env } from '../../platform/processes/variables.js';
import { listPaths, oneLine, plural, shellQuote } from '../../platform/text.js';
import { fillMessage } from '../../project/commits/message.js';
import type { Config } from '../../project/config/schema.js';
import { isOwnBranch } from '../../project/stories/ids.js';
import { hasExpired } from './retention.js';
import { sampleOf } from './sample.js';
import { readSources, reportsAt } from './sources.js';

export interface Expired {
  branch: string;
  tip: string;
  /** `folder` is relative to the top of the repository. */
  reports: { id: string; folder: string; finishedAt: number }[];
  /** The ids of reports whose age cannot be read. They are kept. */
  unreadable: string[];
}

export interface Pruned {
  commit: string;
  /** True if the branch is checked out here, so that the files have gone from the checkout too. */
  inCheckout: boolean;
  isUnsigned: boolean;
}

export async function findExpired(project: Project, config: Config, now: number = Date.now()): Promise<Expired> {
  const { ref: branch, commit: tip } = await resolveBase(project.top, config.base_branch);
  const sources = await reportsAt(project, tip, config.history_dir);
  const samples = await readSources(project, [...sources.values()], sampleOf);
  const expired: Expired = { branch, tip, reports: [], unreadable: [] };
  for (const [folder, { key }] of sources) {
    const [id, sample] = [posix.basename(folder), samples.get(key)];
    if (!sample) expired.unreadable.push(id);
    else if (hasExpired(sample, config.history_retention_days, now))
      expired.reports.push({ id, folder, finishedAt: sample.endedAt });
  }
  return expired;
}

const cannot = (why: string, next: string): UserError => new UserError(`Nothing was pruned: ${why}`, { next });

/** Throws if the branch cannot be moved safely. Otherwise returns whether it is checked out here. */
async function checkBranchCanMove(project: Project, config: Config, { branch, reports }: Expired): Promise<boolean> {
  const { top } = project;
  if (isOwnBranch(branch, config.branch_prefix))
    throw cannot(`${branch} is a run's or a plan's branch.`, 'Set base_branch in .harness/config.yaml.');
  if (!(await branchTip(top, branch)))
    throw cannot(`${branch} is not a local branch.`, 'Check the default branch out once, or set base_branch to one.');
  if ((await Git.at(top).ask(['symbolic-ref', '--quiet', 'HEAD'])) !== `refs/heads/${branch}`) {
    if (!(await isCheckedOut(top, branch))) return false;
    throw cannot(
      `${branch} is in use in another worktree, or by a rebase or a bisect.`,
      'Run `storyrun prune` in that worktree, or finish there first.',
    );
  }
  const own = (await uncommittedPaths(top)).filter(amongPaths(reports.map(({ folder }) => folder)));
  if (own.length === 0) return true;
  throw cannot(
    `you have uncommitted changes in ${listPaths(own.map((path) => toProjectPath(prefixOf(project), path)))}.`,
    'Commit, move or discard them, and run `storyrun prune` again.',
  );
}

function messageFor(config: Config, { reports }: Expired): string {
  const age = plural(config.history_retention_days ?? 0, 'day');
  const subject = fillMessage(config, {
    id: 'history',
    title: `Prune ${plural(reports.length, 'report')} older than ${age}`,
  });
  return `${subject}\n\n${reports.map(({ id }) => `${PRUNED_TRAILER}: ${oneLine(id)}\n`).join('')}`;
}

async function commitWithout(store: Store, config: Config, expired: Expired): Promise<Omit<Pruned, 'inCheckout'>> {
  const { tip: parent, reports } = expired;
  await store.ensure();
  await store.fetch(parent);
  const isExpired = amongPaths(reports.map(({ folder }) => folder));
  const files = await entriesOf(store.git, parent, isExpired);
  const tree = await withEntries(
    store,
    parent,
    files.map((file) => ({ ...file, mode: ABSENT })),
  );
  const [message, identity, signs] = [messageFor(config, expired), await store.identity(), await signsCommits(store)];
  const signed = signs && (await signedCommit(store, { tree, parent, message: Buffer.from(message), identity }));
  return { commit: signed || (await store.commit(tree, parent, message, identity)), isUnsigned: signs && !signed };
}

export async function prune(project: Project, config: Config, expired: Expired): Promise<Pruned> {
  const { branch, tip } = expired;
  const inCheckout = await checkBranchCanMove(project, config, expired);
  const scratch = await mkdtemp(join(tmpdir(), 'storyrun-prune-'));
  try {
    const store = new Store(storeDirOf(scratch), project.top, process.env as Env);
    const made = await commitWithout(store, config, expired);
    if (inCheckout) await fastForward(store, branch, made.commit);
    else if ((await publish(store, made.commit, branch, tip)) !== 'published')
      throw cannot(`${branch} was moved or checked out meanwhile.`, 'Run `storyrun prune` again.');
    return { ...made, inCheckout };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A fast-forward leaves staged and edited files as they are, and git refuses one that would overwrite them. */
async function fastForward(store: Store, branch: string, commit: string): Promise<void> {
  await store.send(commit);
  const flags = ['--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', '--no-squash'];
  const { ok, stderr } = await store.source.attempt(['merge', ...flags, commit], { env: await store.identity() });
  if (!ok)
    throw cannot(
      `git could not move ${shellQuote(branch)} in your checkout: ${oneLine(stderr, 300)}`,
      'Finish or abort what is under way there, and run `storyrun prune` again.',
    );
}
