import { Store } from '../../platform/git/store/store.js';
import { storeDirOf } from '../../platform/git/workspace/layout.js';
import { splitOpening } from '../../platform/markdown/opening.js';
import { commitMessage } from '../../project/commits/message.js';
import { roundUnderWay } from '../state/rounds.js';
import { withoutMachinePaths } from '../view/portable.js';
import type { StepContext } from './context.js';
import { summariesOf } from './summaries.js';

/** The subjects of the run's commits below its next one, newest first. */
export async function subjectsOnBranch({ state: { where, base, parent }, env }: StepContext): Promise<string[]> {
  if (parent === base) return [];
  const { git } = new Store(storeDirOf(where.dir), where.top, env);
  return (await git.run(['log', '--no-show-signature', '--format=%s', `${base}..${parent}`, '--'])).split('\n');
}

/** The candidate's message. Its body has the first summary of the work that no earlier commit holds. */
export async function messageOfWork(context: StepContext): Promise<string> {
  const { state, plan } = context;
  if (state.build) return commitMessage(plan);
  const earlier = await subjectsOnBranch(context);
  const since = earlier.length > 0 ? (state.reopenedIn ?? 0) : 0;
  const summary = (await summariesOf(state)).find(({ attempt, changed }) => changed && attempt >= since)?.text ?? '';
  const opening = withoutMachinePaths(state.where)(splitOpening(summary).opening);
  // A round's commit is named after the round, and not after the last of its comments.
  const round = roundUnderWay(state);
  const messages = [
    ...state.messages,
    ...(round && !round.refresh ? [{ text: round.title, via: 'reopen' as const }] : []),
  ];
  return commitMessage(plan, { summary: opening, messages, earlier });
}
