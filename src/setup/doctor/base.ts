import type { Examination } from '../../gates/baseline/baseline.js';
import { runBaseline } from '../../gates/baseline/baseline.js';
import type { Baseline } from '../../gates/proof.js';
import type { GateContext } from '../../gates/context.js';
import { fillMessage } from '../../project/commits/message.js';

export interface TriedBase {
  baseline: Baseline;
  /** Absent when the setup or a commit hook failed. */
  seen?: Examination;
}

/**
 * Runs the setup, suite and checks on the base, as a run does before its first turn, and keeps each command's result.
 */
export async function tryBase(context: GateContext, base: string): Promise<TriedBase> {
  let seen: Examination | undefined;
  await context.workspace.ensure(base);
  const commitMessage = fillMessage(context.config, { id: 'story-001', title: 'Try the config', type: 'feat' });
  const baseline = await runBaseline(context, base, {
    allowRed: false,
    commitMessage,
    onExamined: (one) => (seen = one),
  });
  return { baseline, seen };
}
