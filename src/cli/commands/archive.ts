import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { copyRecord } from '../../run/folder/archive.js';
import { locateRun } from '../../run/handle/locate.js';
import { statusOf } from '../../run/state/status.js';

export default async function archive(id: string, options: { json?: boolean }): Promise<void> {
  const { state, project } = await locateRun(id);
  const { record } = state.where;
  if (!(await exists(record))) {
    throw new UserError(`The record of ${state.id}, ${record}, has been deleted, so there is nothing to archive.`, {
      next: `\`storyrun diff ${state.id}\` still shows its work.`,
    });
  }
  const path = await copyRecord(record, join(project.root, '.harness', 'runs-archive'), state.id);
  const files = (await readdir(path, { recursive: true, withFileTypes: true })).filter(
    (entry) => !entry.isDirectory(),
  ).length;

  if (options.json) printJson({ id: state.id, path, files });
  else print(`Wrote ${relative(process.cwd(), path)}/ (${plural(files, 'file')}).`);
  if (!state.completed) say(`${state.id} is ${statusOf(state)}: this is its record so far.`);
  say('It holds prompts and all that the agents read and printed. Look through it before you commit it.');
}
