import { Git } from '../../platform/git/command.js';
import { shellQuote } from '../../platform/text.js';
import { fillMessage } from '../../project/commits/message.js';
import { planOf } from '../folder/record.js';
import type { RunState } from '../state/state.js';
import type { NextStep } from './next-step.js';

/** The branch holds the story's file, and git refuses to merge over a copy in the checkout that is not committed. */
export async function withStoryCommitted(state: RunState, next: NextStep): Promise<NextStep> {
  const plan = state.kind === 'story' && next.command?.includes('git merge ') && (await planOf(state));
  if (!plan) return next;
  const git = Git.at(state.where.root);
  const has = async (ref: string): Promise<boolean> =>
    (await git.attempt(['cat-file', '-e', `${ref}:./${plan.storyFile}`])).ok;
  const isInCheckout = await git
    .ask(['ls-files', '--cached', '--others', '--exclude-standard', '--', `:(literal)${plan.storyFile}`])
    .catch(() => '');
  if (!isInCheckout || (await has('HEAD')) || (await has(state.baseRef)) || !(await has(state.branch))) return next;
  const file = shellQuote(plan.storyFile);
  const [title = ''] = fillMessage(plan.config, { id: state.id, title: 'Add the story' }).split('\n');
  const commit = `git add -- ${file} && git commit -m ${shellQuote(title)} -- ${file}`;
  return {
    text: `${next.text.replace(/:$/, '.')} The story's file is not committed yet, which would stop the merge:`,
    command: next.command!.replace('git merge ', () => `${commit} && git merge `),
  };
}
