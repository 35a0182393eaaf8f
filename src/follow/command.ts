// What `pr --follow` and `pr --no-follow` do beside publishing.
import {
  isFollowed,
  readFollowing,
  renewFollowing,
  startFollowing,
  stopFollowing,
  whyNotFollowable,
} from '../forge/following.js';
import type { PullResult } from '../forge/pull-request.js';
import { UserError } from '../platform/errors.js';
import { unlessDamaged } from '../platform/files/stored.js';
import type { Home } from '../platform/home.js';
import { say } from '../platform/terminal/output.js';
import { plural } from '../platform/text.js';
import type { Config } from '../project/config/schema.js';
import { withLink } from '../run/handle/engine-connection.js';
import { shellEnv } from '../run/handle/shell.js';
import type { RunState } from '../run/state/state.js';
import { startFollower } from './start.js';

const wake = (home: Home, { workflowId }: RunState): Promise<void> =>
  withLink(home, async (link) => startFollower({ home, client: (await link.open()).client }, workflowId));

/** Whether `pr` is to follow. `asked` is the flag, which wins over the config. */
export function shouldFollow(
  state: RunState,
  recordOnly: boolean,
  config: Config,
  asked: boolean | undefined,
): boolean {
  const obstacle = recordOnly ? `The engine here does not have the run of ${state.id}.` : whyNotFollowable(state);
  if (asked && obstacle) throw new UserError(obstacle, { next: 'Leave --follow out.' });
  return !obstacle && (asked ?? (config.pull_request === 'follow' || isFollowed(state.where.dir)));
}

/** This needs no push, so it also works in the middle of a round. Returns whether the story was being followed. */
export async function changeFollowing(home: Home, state: RunState, follow: boolean, config: Config): Promise<boolean> {
  const following = await unlessDamaged(readFollowing(state.where.dir));
  if (!follow && isFollowed(state.where.dir)) {
    await stopFollowing(state, 'stopped');
    say(`The pull request of ${state.id} is no longer followed. A round that has begun goes on.`);
    return true;
  }
  if (!follow || !following) return false;
  await renewFollowing(state, following, { env: shellEnv(), config });
  await wake(home, state);
  say(`The pull request of ${state.id} is now followed with this shell's environment.`);
  return true;
}

export async function follow(home: Home, state: RunState, result: PullResult, config: Config): Promise<void> {
  await startFollowing(state, result, { env: shellEnv(), config });
  await wake(home, state);
  say(
    `It is followed until it is merged or closed, for up to ${plural(config.max_pull_request_rounds, 'round')}. \`storyrun status ${state.id}\` shows how it stands.`,
  );
}
