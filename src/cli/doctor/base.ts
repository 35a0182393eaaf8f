import { fillMessage } from '../../core/commit-message.js';
import type { Baseline } from '../../core/proof.js';
import type { Examination } from '../../gates/baseline.js';
import { runBaseline } from '../../gates/index.js';
import type { Lab } from '../../gates/types.js';

export interface TriedBase {
  baseline: Baseline;
  /** Absent when the setup or a commit hook failed. */
  seen?: Examination;
}

/** Runs the baseline as a run does before its first turn, and keeps the trials behind it. */
export async function tryBase(lab: Lab, base: string): Promise<TriedBase> {
  let seen: Examination | undefined;
  await lab.workspace.ensure(base);
  const commitMessage = fillMessage(lab.config, { id: 'story-001', title: 'Try the config', type: 'feat' });
  const baseline = await runBaseline(lab, base, { allowRed: false, commitMessage, onExamined: (one) => (seen = one) });
  return { baseline, seen };
}
