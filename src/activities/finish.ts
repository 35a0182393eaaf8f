import { join } from 'node:path';
import { tearDown } from '../gates/trees/worktree.js';
import { writeText } from '../platform/files/files.js';
import { taskReportOf } from '../reporting/report/index.js';
import { firstTurnBeganAt } from '../run/folder/left-out.js';
import type { Outcome } from '../run/state/events.js';
import type { StepContext } from '../run/steps/context.js';

/** A task run changes nothing, and a build has committed all that it made. So the worktree holds nothing to keep. */
export async function finish(context: StepContext): Promise<Outcome> {
  const { workspace, state, plan } = context;
  if (plan.taskRun) {
    const { markdown, json } = taskReportOf(state, plan);
    await writeText(join(state.where.record, 'report.md'), markdown);
    await writeText(join(state.where.record, 'report.json'), json);
  }
  await tearDown(context);
  await workspace.removeTrees(firstTurnBeganAt(state));
  return { type: 'finished' };
}
