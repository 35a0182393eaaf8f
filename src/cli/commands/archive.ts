import { cp, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { exists, listFolder } from '../../platform/files/files.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { locateRun } from '../../run/handle/locate.js';
import { statusOf } from '../../run/state/status.js';

function freeName(id: string, taken: string[]): string {
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? id : `${id}.${copy}`;
    if (!taken.includes(name)) return name;
  }
}

/** The copy gets its name only once it is whole. */
async function copyRecord(record: string, archives: string, id: string): Promise<string> {
  await mkdir(archives, { recursive: true });
  const draft = await mkdtemp(join(archives, '.draft-'));
  try {
    const filter = (path: string): boolean => !basename(path).startsWith('live.json');
    await cp(record, join(draft, id), { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter });
    const target = join(archives, freeName(id, await listFolder(archives)));
    await rename(join(draft, id), target);
    return target;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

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
