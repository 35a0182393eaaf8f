import { UserError } from '../../core/errors.js';
import { withoutFormatterMarks } from '../../core/report/index.js';
import { statusOf } from '../../core/run/status.js';
import { readReport } from '../../host/runs/report.js';
import { locateToRead } from '../far/find.js';
import { print, say } from '../output.js';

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
