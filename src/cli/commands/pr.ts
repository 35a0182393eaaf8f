import { changeFollowing, follow, shouldFollow } from '../../follow/command.js';
import { removePendingPull } from '../../forge/pending-pull.js';
import { publishPullRequest, type PullResult } from '../../forge/pull-request.js';
import { TrackerError } from '../../outbound/errors.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { loadConfig } from '../../project/config/load.js';
import { readReceipt, saveReceipt } from '../../run/branch/pull-receipt.js';
import { findProjectFolders, locateRun } from '../../run/handle/locate.js';
import { refuseOwnTurn, shellEnv } from '../../run/handle/shell.js';
import { deliveredElsewhere } from '../../run/start/elsewhere.js';
import { statusOf } from '../../run/state/status.js';

function describe({ action, number, branch, base }: PullResult): string {
  if (action === 'merged') return `Pull request #${number} is already merged, so nothing was pushed.`;
  const what = { opened: 'Opened', updated: 'Updated', unchanged: 'Nothing to change in', closed: 'Left closed' };
  return `${what[action]} pull request #${number}, from ${branch} into ${base}.`;
}

interface PrOptions {
  follow?: boolean;
  round?: boolean;
  json?: boolean;
}

export default async function pr(idOrPath: string, options: PrOptions): Promise<number | void> {
  refuseOwnTurn(idOrPath);
  if (options.round) return (await import('../../follow/take-round.js')).takeRound(idOrPath);
  const place = await findProjectFolders();
  const foreign = await deliveredElsewhere(place, idOrPath);
  const { state, recordOnly } = foreign ? { state: foreign, recordOnly: true } : await locateRun(idOrPath);
  const { id } = state;
  if (state.kind === 'task')
    throw new UserError(`${id} only reads, so it has no branch.`, { next: `\`storyrun report ${id}\` shows it.` });
  const { config } = await loadConfig(place.project);
  const wasFollowed =
    options.follow !== undefined && !recordOnly && (await changeFollowing(place.home, state, options.follow, config));
  // Commits that others have pushed meanwhile would stop a push, and the following takes those in by itself.
  if (wasFollowed) {
    const url = (await readReceipt(state))?.url ?? '';
    const unchanged = { id, action: 'unchanged', url, branch: state.branch, pushed: false, followed: options.follow };
    return options.json ? printJson(unchanged) : print(url);
  }
  // Until a refresh is delivered, the branch is still the one that was proven.
  if (!state.completed && !state.refresh) {
    throw new UserError(`${id} is ${statusOf(state)}, and only a completed run gets a pull request.`, {
      next: `\`storyrun status ${id}\` says where it stands.`,
    });
  }
  const follows = shouldFollow(state, recordOnly, config, options.follow);
  const result = await publishPullRequest(state, { config, env: shellEnv() }).catch((error: unknown) => {
    if (!(error instanceof TrackerError)) throw error;
    throw new UserError(error.message, { next: `\`storyrun pr ${id}\` is safe to repeat.`, cause: error });
  });
  if (!foreign) await saveReceipt(state, { url: result.url });
  if (!recordOnly && state.completed) await removePendingPull(state.where.dir);
  say(describe(result));
  for (const note of result.notes) say(`note: ${note}`, 'yellow');
  const followed = follows && result.action !== 'merged';
  if (followed) await follow(place.home, state, result, config);
  if (options.json) printJson({ ...result, followed });
  else print(result.url);
}
