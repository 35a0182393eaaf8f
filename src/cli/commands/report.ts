import { join, posix, relative } from 'node:path';
import { UserError } from '../../core/errors.js';
import { withoutFormatterMarks } from '../../core/report/index.js';
import type { RunState } from '../../core/run/state.js';
import { statusOf } from '../../core/run/status.js';
import { readTextIfExists } from '../../host/files.js';
import { planOf } from '../../host/runs/record.js';
import { locateToRead } from '../far/find.js';
import { print, say } from '../output.js';

/** For when the record has been deleted. */
async function committed(state: RunState, name: string): Promise<string | undefined> {
  const { where, delivered, id } = state;
  const folder = (await planOf(state))?.config.history_dir;
  if (!delivered || !folder) return undefined;
  const { readAt } = await import('../../host/git/repository.js');
  return readAt(where.top, delivered, posix.join(relative(where.top, where.root), folder, id, name)).catch(
    () => undefined,
  );
}

export default async function report(idOrPath: string, options: { json?: boolean }): Promise<void> {
  const { state } = await locateToRead(idOrPath);
  const { id, where } = state;
  if (!state.delivered && !state.completed && !state.build) {
    throw new UserError(`${id} is ${statusOf(state)}, and a report is written when a run completes.`, {
      next: `\`storyrun status ${id}\` says where it stands, and \`storyrun diff ${id}\` shows the work so far.`,
    });
  }
  const name = options.json ? 'report.json' : 'report.md';
  const text = (await readTextIfExists(join(where.record, name))) ?? (await committed(state, name));
  if (text === undefined) {
    throw new UserError(
      `The report of ${id} is not in ${where.record}${state.delivered ? `, nor on ${state.branch}` : ''}.`,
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
