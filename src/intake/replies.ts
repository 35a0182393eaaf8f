// What storyrun says on an issue. Whatever an agent or a person wrote is escaped.
import type { Labelling } from '../forge/forge.js';
import type { Reply } from '../forge/marks.js';
import { paragraphs } from '../platform/markdown/compose.js';
import { code, inline } from '../platform/markdown/escape.js';
import { prose } from '../platform/markdown/parse.js';
import { clip } from '../platform/text.js';
import type { PullReceipt } from '../run/branch/pull-receipt.js';
import type { Hold } from '../run/state/hold.js';
import type { RunState } from '../run/state/state.js';
import { withoutMachinePaths } from '../run/view/portable.js';
import type { Taken } from './store.js';

const onMachine = (command: string): string => `On the machine that runs it, ${code(`storyrun ${command}`)} says more.`;

export const editedSince = (label: string, { at }: Labelling): Reply => ({
  key: `edited ${at}`,
  text: `**storyrun** has not taken this issue, since it may have been edited after it got the label ${code(label)}. Read it again, then remove the label and add it once more.`,
});

export const started = ({ by, label }: Taken): Reply => ({
  key: 'start',
  text: `**storyrun** has started on this issue, as it stood when ${inline(by)} gave it the label ${code(label)}.`,
});

export const notStarted: Reply = {
  key: 'refused',
  text: `**storyrun** cannot go on with this issue now, and will try again. ${onMachine('schedule list')}`,
};

export function stopped(state: RunState, hold: Hold): Reply {
  const isQuestion = hold.code === 'blocked';
  return {
    key: `stop ${state.nonce} ${state.escalations?.length ?? 0} ${hold.status}`,
    text: paragraphs(
      isQuestion ? '**storyrun** has a question.' : `**storyrun** has stopped ${code(state.id)}.`,
      prose(clip(withoutMachinePaths(state.where)(hold.message), 4000)),
      isQuestion
        ? `Somebody with write access can answer in a comment that starts with ${code('/storyrun')}.`
        : onMachine(`status ${state.id}`),
    ),
  };
}

export interface Result {
  state: RunState;
  receipt: PullReceipt | undefined;
}

export function completed(results: Result[]): Reply {
  const texts = results.flatMap(({ state: { id, branch }, receipt }) => [
    `**storyrun** has completed and proven ${code(id)}.`,
    receipt?.url ?? `It is on the branch ${code(branch)}, which has not been pushed. ${onMachine(`status ${id}`)}`,
  ]);
  const order = results.length > 1 && 'Each is built on the one before it, so merge them in this order.';
  return { key: 'result', text: paragraphs(...texts, order) };
}
