import type { BesideStage, RunState } from './state.js';
import type { Step } from './steps.js';

export const isBeside = (step: Step): boolean => step.kind === 'turn' && step.beside === true;

/** Every step that waits, in either tree. */
export const queuedSteps = ({ queue, beside }: RunState): Step[] => [
  ...queue.flat(),
  ...(beside?.next ? [beside.next] : []),
];

/** The state as a turn in the second worktree sees it. */
export function seenFromBeside(state: RunState): RunState {
  const { start, tree } = state.beside as BesideStage;
  return { ...state, stageStart: start, tree };
}

/** The stage gets no further turn in its own tree, and its result no longer counts. Its edits are still joined. */
export function giveUpBeside({ beside }: RunState): void {
  delete beside?.next;
  delete beside?.ended;
}

export const isGivenUp = ({ beside, steps }: RunState): boolean =>
  !beside?.next && !beside?.ended && !steps.some(isBeside);
