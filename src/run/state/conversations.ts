import { queuedSteps } from './beside.js';
import type { RunState } from './state.js';

/** Makes every turn that is due, or may become due, start without its earlier conversation. */
export function forgetConversations(state: RunState): void {
  const { steps, beside, stageChecks } = state;
  for (const work of [...steps, ...queuedSteps(state), beside?.ended?.again, ...(stageChecks?.waiting ?? [])])
    if (work?.kind === 'turn') delete work.resumes;
}
