import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { listFolder, writeJson } from '../platform/files/files.js';
import { readStored } from '../platform/files/stored.js';
import type { Env } from '../platform/processes/variables.js';
import type { Config } from '../project/config/schema.js';
import { saveReceipt } from '../run/branch/pull-receipt.js';
import { paidRounds } from '../run/state/rounds.js';
import type { RunState } from '../run/state/state.js';

/** A file that says that a story's pull request is followed. src/follow acts on it. */
export interface Following {
  format: 1;
  number: number;
  /** The branch's tip that a command or a completion last pushed, and when. */
  pushed: { commit: string; at: number };
  /** When `env` was taken. */
  at: number;
  /** What each round's jobs get. */
  env: Env;
}

/**
 * How the forge is reached for all of a project's pull requests, so that one command replaces a revoked token for all.
 * The checkout's config will not do: a stranger's branch may be checked out, and name a server to send the token to.
 */
export interface FollowAccess {
  env: Env;
  config: Config;
}

const OWNER_ONLY = { mode: 0o600 };
const AGAIN = '`storyrun pr ID --follow` writes it again.';

const accessFile = (runDir: string): string => join(runDir, '../../../following', `${basename(dirname(runDir))}.json`);

const followingFile = (runDir: string): string => join(runDir, 'following.json');

export const isFollowed = (runDir: string): boolean => existsSync(followingFile(runDir));
export const readFollowing = (runDir: string): Promise<Following | undefined> =>
  readStored(followingFile(runDir), AGAIN);
export const readFollowAccess = (runDir: string): Promise<FollowAccess | undefined> =>
  readStored(accessFile(runDir), AGAIN);

export function whyNotFollowable({ id, kind, pool }: RunState): string | undefined {
  if (kind !== 'story') return `${id} is not a story, so it cannot be reopened for a review.`;
  return pool && `${id} ran in the pool, whose pull requests are not followed.`;
}

export async function startFollowing(
  state: RunState,
  { number, commit }: { number: number; commit: string },
  access: FollowAccess,
): Promise<void> {
  await saveReceipt(state, { follow: { status: 'following', rounds: paidRounds(state), note: null } });
  await renewFollowing(state, { number, pushed: { commit, at: Date.now() } }, access);
}

export async function renewFollowing(
  state: RunState,
  { number, pushed }: Pick<Following, 'number' | 'pushed'>,
  access: FollowAccess,
): Promise<void> {
  const following: Following = { format: 1, number, pushed, at: Date.now(), env: access.env };
  await writeJson(followingFile(state.where.dir), following, OWNER_ONLY);
  await writeJson(accessFile(state.where.dir), { format: 1, ...access }, OWNER_ONLY);
}

export async function stopFollowing(state: RunState, status: 'stopped' | 'merged' | 'closed'): Promise<void> {
  await saveReceipt(state, { problem: null, follow: { status, rounds: paidRounds(state), note: null } });
  const { dir } = state.where;
  await rm(followingFile(dir), { force: true });
  if (!(await listFolder(dirname(dir))).some((id) => isFollowed(join(dir, '..', id))))
    await rm(accessFile(dir), { force: true });
}
