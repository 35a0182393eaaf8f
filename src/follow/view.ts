// One look at a project's forge and remote, which all its followed pull requests share.
import { join } from 'node:path';
import { isFollowed, readFollowAccess, readFollowing, type FollowAccess, type Following } from '../forge/following.js';
import type { PullRequest, PullRequests, Repository } from '../forge/forge.js';
import { openRepository } from '../forge/forges.js';
import { TrackerError } from '../outbound/errors.js';
import { UserError, messageOf } from '../platform/errors.js';
import { listFolder } from '../platform/files/files.js';
import { Git } from '../platform/git/command.js';
import { Remote } from '../platform/git/repository/push.js';
import { remoteFor } from '../platform/git/repository/remotes.js';
import type { Env } from '../platform/processes/variables.js';
import { loadConfig } from '../project/config/load.js';
import type { Config } from '../project/config/schema.js';
import { trackerSettings } from '../project/config/tracker.js';
import { saveReceipt } from '../run/branch/pull-receipt.js';
import { readState } from '../run/folder/store.js';
import type { RunState } from '../run/state/state.js';

export interface Followed {
  state: RunState;
  following: Following;
}

export interface View {
  config: Config;
  env: Env;
  git: Git;
  remote: Remote;
  repository: Repository;
  pulls: PullRequests;
  open: Map<number, PullRequest>;
  /** The tips of the branches where pull requests come from, and where they go. The two differ only for a fork. */
  heads: Map<string, string>;
  bases: Map<string, string>;
}

export async function readFollowed(dir: string): Promise<Followed | undefined> {
  // `status` names a state that cannot be read.
  const state = isFollowed(dir) ? await readState(dir).catch(() => undefined) : undefined;
  // In a copy of a home, each state still points at the original, which is the one that follows.
  if (state?.where.dir !== dir) return undefined;
  const following = await readFollowing(dir).catch((error: unknown) =>
    saveReceipt(state, { problem: messageOf(error) }),
  );
  return following ? { state, following } : undefined;
}

export async function listFollowed(homeDir: string, project: string): Promise<Followed[]> {
  const folder = join(homeDir, 'runs', project);
  const all: Followed[] = [];
  for (const id of await listFolder(folder)) {
    const followed = await readFollowed(join(folder, id));
    if (followed) all.push(followed);
  }
  return all;
}

export async function accessOf({ where }: RunState): Promise<FollowAccess> {
  const access = await readFollowAccess(where.dir);
  if (!access) throw new TrackerError('The token that it was followed with is gone.', { stuck: true });
  // Only the limits are read afresh, so that raising one is enough.
  const { max_pull_request_rounds, max_run_cost_usd } = (await loadConfig(where).catch(() => access)).config;
  return { ...access, config: { ...access.config, max_pull_request_rounds, max_run_cost_usd } };
}

export async function openView(state: RunState, { env, config }: FollowAccess): Promise<View> {
  const { root, top } = state.where;
  const name = await remoteFor(top, state.branch);
  if (!name) throw new UserError('This repository has no remote any more.');
  const git = Git.at(root, env);
  const remote = new Remote(git, name);
  const repository = await openRepository({ settings: trackerSettings(config, root), env });
  const pulls = await repository.pullRequests(name);
  const open = new Map((await pulls.listOpen()).map((pull) => [pull.number, pull]));
  // git is asked for the tips, since a forge's API shows a push only after a while.
  const heads = await remote.branches();
  const bases = pulls.isFromFork ? await remote.branches('fetch') : heads;
  return { config, env, git, remote, repository, pulls, open, heads, bases };
}
