import { join } from 'node:path';
import { tearDown } from '../gates/index.js';
import { writeText } from '../platform/files/files.js';
import { errandReportOf } from '../reporting/report/index.js';
import { firstTurnBeganAt } from '../run/folder/left-out.js';
import type { Outcome } from '../run/state/events.js';
import type { StepContext } from '../run/steps/context.js';

/** An errand changes nothing, and a build has committed all that it made. So the worktree holds nothing to keep. */
export async function finish(desk: StepContext): Promise<Outcome> {
  const { workspace, state, plan } = desk;
  if (plan.errand) {
    const { markdown, json } = errandReportOf(state, plan);
    await writeText(join(state.where.record, 'report.md'), markdown);
    await writeText(join(state.where.record, 'report.json'), json);
  }
  await tearDown(desk);
  await workspace.removeTrees(firstTurnBeganAt(state));
  return { type: 'finished' };
}
