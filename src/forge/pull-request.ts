import { posix } from 'node:path';
import { UserError } from '../platform/errors.js';
import { Git } from '../platform/git/command.js';
import { tipOf } from '../platform/git/repository/branches.js';
import { holds } from '../platform/git/repository/combine.js';
import { wasOnBranch } from '../platform/git/repository/old-tips.js';
import { Remote } from '../platform/git/repository/push.js';
import { remoteFor } from '../platform/git/repository/remotes.js';
import { withoutFormatterMarks } from '../platform/markdown/formatter-marks.js';
import type { Env } from '../platform/processes/variables.js';
import { plural } from '../platform/text.js';
import { commitType, fillMessage } from '../project/commits/message.js';
import type { Config } from '../project/config/schema.js';
import { trackerSettings } from '../project/config/tracker.js';
import { readReport } from '../reporting/report/read.js';
import { readReceipt } from '../run/branch/pull-receipt.js';
import { standingsBeside } from '../run/branch/standings.js';
import { readPlan } from '../run/folder/store.js';
import type { RunState } from '../run/state/state.js';
import { withoutMachinePaths } from '../run/view/portable.js';
import type { Pace, PullRequest } from './forge.js';
import { openRepository } from './forges.js';
import { introduce, showGates, templateAt } from './manners.js';
import { dependenciesOf, trunkOf } from './pull-base.js';
import { bodyOf, firstBodyOf, titleOf, type PullText } from './pull-text.js';

/** What `pr --json` prints. */
export interface PullResult {
  id: string;
  /** `merged` and `closed` mean that it was found in that state, and nothing was done. */
  action: 'opened' | 'updated' | 'unchanged' | 'merged' | 'closed';
  number: number;
  url: string;
  branch: string;
  base: string;
  commit: string;
  pushed: boolean;
  notes: string[];
}

export interface PullOptions {
  config: Config;
  env: Env;
  /** True if no person asked for it just now. A pull request that a person has closed is then not replaced. */
  unasked?: boolean;
  /** What to push, in place of the branch's tip. */
  commit?: string;
  pace?: Pace;
}

async function reportOf(git: Git, state: RunState, config: Config, commit: string): Promise<string> {
  const { id, where } = state;
  const text =
    (await git.ask(['cat-file', 'blob', `${commit}:./${posix.join(config.history_dir, id, 'report.md')}`])) ??
    (await readReport(state, 'report.md'));
  if (text !== undefined) return withoutMachinePaths(where)(withoutFormatterMarks(text));
  throw new UserError(`The report of ${id} is neither on ${state.branch} nor in ${where.record}.`, {
    next: `Push the branch with git, and open its pull request by hand.`,
  });
}

/**
 * Pushes a completed run's branch, and opens or updates its pull request. It is safe to repeat after a failure at any
 * point.
 */
export async function publishPullRequest(state: RunState, options: PullOptions): Promise<PullResult> {
  const { config, env, unasked, pace } = options;
  const { id, branch, where, delivered } = state;
  const git = Git.at(where.root, env);
  const name = await remoteFor(where.top, branch);
  if (!name)
    throw new UserError('This repository has no remote to push to.', { next: '`git remote add origin URL` adds one.' });
  const commit = options.commit ?? (await tipOf(git, branch)) ?? (await git.commitAt(`refs/remotes/${name}/${branch}`));
  if (!commit || !delivered)
    throw new UserError(`The branch ${branch} is gone, so there is nothing to push.`, {
      next: delivered ? `If it was not merged, \`git branch ${branch} ${delivered.slice(0, 12)}\` brings it back.` : '',
    });
  const report = await reportOf(git, state, config, commit);

  // The forge is asked before the push, so that a missing token or repository leaves nothing half done.
  const settings = trackerSettings(config, where.root);
  const repository = await openRepository({ settings, env, pace });
  const pulls = await repository.pullRequests(name);
  const found = await pulls.find(branch);
  const notes: string[] = [];
  const result = (action: PullResult['action'], pull: PullRequest, base: string, pushed = false): PullResult => ({
    ...{ id, action, number: pull.number, url: pull.url },
    ...{ branch, base, commit, pushed, notes },
  });
  if (found?.state === 'merged' && !(await hasWorkAfter(git, id, commit, found.headCommit)))
    return result('merged', found, found.base);
  if (found?.state === 'closed' && unasked) return result('closed', found, found.base);

  const remote = new Remote(git, name);
  const branches = await remote.branches();
  const trunk = await trunkOf(state, name, branches);
  const local = (await git.commitAt(state.baseRef)) ?? (await git.commitAt(trunk)) ?? state.base;
  const standings = standingsBeside(state, config, local);
  if (!state.build && found?.state !== 'open' && (await standings.of(id)).kind === 'merged')
    throw new UserError(`${id} is already merged into ${state.baseRef}, so it needs no pull request.`);
  const { open, merged } = await dependenciesOf(state.refresh?.before ?? state, { git, standings, pulls });
  const under = open.length === 1 && !pulls.isFromFork && !open[0]?.isClosed ? open[0] : undefined;

  const pushed = await remote.push({ id, branch, commit }, branches.get(branch));
  if (under && !(await mayHold(git, branches.get(under.branch), under))) {
    await remote.push(under, branches.get(under.branch));
    notes.push(`${under.branch} was pushed as its base. \`storyrun pr ${under.id}\` opens or updates that one's own.`);
  }
  for (const one of merged) {
    if (!(await holds(git, local, one.builtOn)))
      notes.push(`${one.id} is merged. Pull, and \`storyrun refresh ${id}\` takes its commits out of this one.`);
  }
  const ahead = under ? 0 : await countFrom(git, branches.get(trunk), await git.ask(['merge-base', local, commit]));
  if (ahead > 0) notes.push(`It also shows ${plural(ahead, 'commit')} of ${state.baseRef} that ${name} lacks.`);

  const base = under?.branch ?? trunk;
  const text: PullText = {
    id,
    report,
    laterCommits: await countFrom(git, delivered, commit),
    stackedOn: under?.branch,
    includes: under ? [] : open.map((one) => one.branch),
  };
  async function finish(pull: PullRequest, isNew: boolean): Promise<void> {
    if (isNew) notes.push(...(await introduce(repository, pulls, pull, config.forge)));
    if (commit === delivered) notes.push(...(await showGates(repository, state, pull)));
  }
  if (found?.state !== 'open') {
    const plan = await readPlan(where.dir, state.plan).catch(() => undefined);
    const type = commitType(plan?.pipeline.name);
    const title = titleOf(fillMessage(config, { id, type, title: state.build?.spec?.title ?? state.title }));
    const body = firstBodyOf(text, await templateAt(git, local));
    const made = await pulls.create(branch, { title, body, base, draft: Boolean(config.forge?.draft) });
    await finish(made, true);
    return result('opened', made, base, pushed);
  }
  // A base that a person chose is kept, and the title is never changed.
  const isOurs = found.base === trunk || found.base.startsWith(config.branch_prefix);
  const present = found.body.replaceAll('\r\n', '\n');
  const body = bodyOf(text, present);
  const changes = { ...(body !== present && { body }), ...(isOurs && found.base !== base && { base }) };
  const differs = Object.keys(changes).length > 0;
  if (differs) await pulls.update(found.number, changes);
  // With no receipt for it, the attempt that opened it has broken off.
  await finish(found, Boolean(unasked) && (await readReceipt(state))?.url !== found.url);
  return result(differs || pushed ? 'updated' : 'unchanged', found, isOurs ? base : found.base, pushed);
}

/** Counts the commits in `from..to`. Returns zero if the repository lacks either end. */
async function countFrom(git: Git, from: string | undefined, to: string | undefined): Promise<number> {
  return from && to ? Number((await git.ask(['rev-list', '--count', `${from}..${to}`, '--'])) ?? 0) : 0;
}

/**
 * Whether the remote's tip may contain the dependency. A tip that is unknown here is taken for somebody's later work on
 * it.
 */
async function mayHold(git: Git, tip: string | undefined, { builtOn }: { builtOn: string }): Promise<boolean> {
  return tip !== undefined && (!(await git.commitAt(tip)) || holds(git, tip, builtOn));
}

/** A story that was reopened after its merge needs another pull request. */
async function hasWorkAfter(git: Git, id: string, commit: string, merged: string): Promise<boolean> {
  return commit !== merged && ((await holds(git, commit, merged)) || wasOnBranch(git, id, merged));
}
