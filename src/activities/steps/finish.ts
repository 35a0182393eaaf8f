import { join } from 'node:path';
import { errandReportOf } from '../../core/report/index.js';
import type { Outcome } from '../../core/run/events.js';
import { tearDown } from '../../gates/index.js';
import { writeText } from '../../host/files.js';
import { firstTurnBeganAt } from '../../host/runs/left-out.js';
import type { Desk } from '../desk.js';

/** An errand changes nothing, and a build has committed all that it made. So the worktree holds nothing to keep. */
export async function finish(desk: Desk): Promise<Outcome> {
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
