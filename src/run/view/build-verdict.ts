import type { RunState } from '../state/state.js';
import { holdOf } from '../state/status.js';

/** Returns null while the build may still go on by itself, or waits for an answer. */
export function buildVerdictOf(state: RunState): 'PASS' | 'FAIL' | null {
  if (state.completed) return 'PASS';
  const code = holdOf(state)?.code;
  return code === 'cancelled' || code === 'build_failed' ? 'FAIL' : null;
}
