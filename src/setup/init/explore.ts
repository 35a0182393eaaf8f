import { posix } from 'node:path';
import { exists, writeText } from '../../platform/files/files.js';
import { say } from '../../platform/terminal/output.js';
import type { Config } from '../../project/config/schema.js';
import { isReadme } from '../../project/init/layout.js';
import { loadRoles } from '../../project/pipelines/roles.js';
import { follow } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders, readRun, runIds, type ProjectFolders } from '../../run/handle/locate.js';
import { startRun } from '../../run/start/start.js';
import { runTasks, taskOutput } from '../../run/start/task.js';
import type { RunState } from '../../run/state/state.js';
import { describeRun } from '../../run/view/describe.js';
import { createFile } from './scaffold.js';

export const DRAFTED_ARCHITECTURE = '.harness/docs/architecture.md';

const usedMark = ({ where }: RunState): string => posix.join(where.dir, 'drafts-written');

/**
 * Finds a run whose drafts were never written because `init` was interrupted, so that its turn is not paid for twice.
 */
async function unusedRun(place: ProjectFolders): Promise<RunState | undefined> {
  const id = (await runIds(place))
    .filter((name) => /^explore-\d+$/.test(name))
    .sort()
    .at(-1);
  const run = id ? await readRun(place, id) : undefined;
  return run && !run.recordOnly && !(await exists(usedMark(run.state))) ? run.state : undefined;
}

/** Has an agent draft standards and an architecture document, and writes those that the project lacks. */
export async function explore(root: string, config: Config): Promise<{ written: string[]; exitCode: number }> {
  const place = await findProjectFolders(root);
  const wanted = new Map([['standards.md', posix.join(config.standards_dir, 'project.md')]]);
  if (config.architecture_docs.every((path) => path === DRAFTED_ARCHITECTURE || isReadme(path)))
    wanted.set('architecture.md', DRAFTED_ARCHITECTURE);
  for (const [file, path] of wanted) if (await exists(posix.join(root, path))) wanted.delete(file);
  if (wanted.size === 0) {
    say('The project has both drafts already, and init overwrites nothing. Remove one to have it drafted again.');
    return { written: [], exitCode: 0 };
  }

  const stages = await loadRoles(place.project, 'explore');
  const title = 'Draft standards and an architecture document';
  const tasks = stages.slice(0, 1).map(({ name }) => ({ stage: name, title: 'the project', text: '' }));
  const earlier = await unusedRun(place);
  const { state, exitCode } = await withLink(place.home, async (link) => {
    if (!earlier) return runTasks(place, link, { prefix: 'explore', title, stages, tasks });
    const { states, exitCode } = await follow(link, [
      earlier.completed ? earlier : await startRun(place, link, earlier.id),
    ]);
    return { state: states[0] ?? earlier, exitCode };
  });
  if (!state.completed) say(`\n${describeRun(state)}\n\n\`storyrun init --explore\` takes it up again.`);

  const written: string[] = [];
  for (const [file, path] of wanted) {
    const text = await taskOutput(state, 0, file);
    if (text && (await createFile(place.project, path, `${text.trimEnd()}\n`))) written.push(path);
  }
  if (state.completed) await writeText(usedMark(state), '');
  return { written, exitCode };
}
