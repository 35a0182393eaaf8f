import { UserError } from '../../platform/errors.js';
import { withoutFormatterMarks } from '../../platform/markdown/formatter-marks.js';
import { print, say } from '../../platform/terminal/output.js';
import { locateToRead } from '../../pool/client/find.js';
import { readReport } from '../../reporting/report/read.js';
import { statusOf } from '../../run/state/status.js';

export default async function report(idOrPath: string, options: { json?: boolean }): Promise<void> {
  const { state } = await locateToRead(idOrPath);
  const { id, where } = state;
  if (!state.delivered && !state.completed && !state.build) {
    throw new UserError(`${id} is ${statusOf(state)}, and a report is written when a run completes.`, {
      next: `\`storyrun status ${id}\` says where it stands, and \`storyrun diff ${id}\` shows the work so far.`,
    });
  }
  const name = options.json ? 'report.json' : 'report.md';
  const text = await readReport(state, name);
  if (text === undefined) {
    throw new UserError(
      `The report of ${id} is missing or damaged in ${where.record}${state.delivered ? `, and is not on ${state.branch}` : ''}.`,
      {
        next: `\`storyrun diff ${id}\` still shows its work.`,
      },
    );
  }
  if (!state.completed && !state.build)
    say(
      `${id} ${state.refresh ? 'is being refreshed' : 'was reopened'} and is ${statusOf(state)}. This is the report of its last delivery.`,
      'yellow',
    );
  if (options.json) process.stdout.write(text);
  else print(withoutFormatterMarks(text));
}
