import type { Hold } from './hold.js';
import type { RunState } from './state.js';
import type { Step } from './steps.js';

export type Status = 'queued' | 'running' | 'paused' | 'waiting' | 'escalated' | 'completed' | 'cancelled';

/** A hold shows once the running steps have ended and the work is saved. */
export const holdOf = (state: RunState): Hold | null => (state.steps.length === 0 ? state.hold : null);

/** Whether the run has work to do, or a hold that ends by itself. */
export const shouldMove = (state: RunState): boolean =>
  !state.completed && (holdOf(state) === null || state.hold?.until !== undefined || isQueued(state));

/** Whether the run waits for a slot, or for other stories that are moving. */
export const isQueued = ({ hold }: RunState): boolean => hold?.code === 'slot' || hold?.code === 'dependency';

/** Saving, joining, filing and delivering are short, and stopping them would lose what they are there to keep. */
export const mayBeStopped = ({ kind }: Step): boolean =>
  !['save', 'file', 'join', 'put-back', 'deliver', 'close-sprint'].includes(kind);

export const hasEnded = (state: RunState): boolean => ['completed', 'cancelled'].includes(statusOf(state));

export function statusOf(state: RunState): Status {
  if (state.completed) return 'completed';
  return holdOf(state)?.status ?? (state.steps.length > 0 ? 'running' : 'queued');
}

/** Returns the agent's stage while one has a turn or the run waits on it, and otherwise the engine's own step. */
export function stageOf(state: RunState): string | null {
  const working = state.steps.filter(({ kind }) => kind !== 'save' && kind !== 'file');
  const step = working.find((candidate) => 'stage' in candidate) ?? working[0];
  if (!step) return state.stage;
  return 'stage' in step ? step.stage : step.kind;
}
