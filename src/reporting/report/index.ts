import { hasOutput } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import type { RunState } from '../../run/state/state.js';
import { withoutMachinePaths } from '../../run/view/portable.js';
import { markdownOf } from '../review/markdown.js';
import { reviewOf } from '../review/review.js';
import { assembleReport, type ReportInput } from './report.js';
import type { Report } from './schema.js';
import { taskReport, renderTaskReport } from './task.js';

export { escalationOf } from './escalation.js';

/** Returns the contents of a story's `report.md` and `report.json`. */
export function reportOf(input: ReportInput): { markdown: string; json: string } {
  const portable = withoutMachinePaths(input.state.where);
  const json = JSON.stringify(
    assembleReport(input),
    (_, value: unknown) => (typeof value === 'string' ? portable(value) : value),
    2,
  );
  return {
    markdown: markdownOf(reviewOf(JSON.parse(json) as Report)),
    json: `${json}\n`,
  };
}

/** Returns the same two files for a task run, such as an inspection. Its report is never committed. */
export function taskReportOf(state: RunState, { taskRun, pipeline }: Plan): { markdown: string; json: string } {
  const inspects = pipeline.stages.some((stage) => hasOutput(stage, 'findings'));
  const report = taskReport(state, taskRun ?? { tasks: [] }, inspects);
  return { markdown: `${renderTaskReport(report)}\n`, json: `${JSON.stringify(report, null, 2)}\n` };
}
