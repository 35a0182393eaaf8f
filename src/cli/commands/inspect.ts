import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { inspectionTasks, slicesOf, type SizedFile } from '../../backlog/inspection-slices.js';
import { GATES } from '../../gates/index.js';
import { UserError } from '../../platform/errors.js';
import { Git } from '../../platform/git/command.js';
import { resolveBase, uncommittedPaths } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { printJson, say } from '../../platform/terminal/output.js';
import { listPaths, plural } from '../../platform/text.js';
import { checkConfig } from '../../project/config/load.js';
import { loadConfig } from '../../project/config/load.js';
import { everyPipeline } from '../../project/pipelines/library.js';
import { hasOutput, type Stage } from '../../project/pipelines/schema.js';
import { taskReportOf } from '../../reporting/report/index.js';
import { readPlan } from '../../run/folder/store.js';
import { follow, printOutcome } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { startTasks } from '../../run/start/task.js';
import { statusJson } from '../../run/view/status-json.js';
import { isWorthReading } from '../../turns/prompt/neighbours.js';

interface InspectOptions {
  dryRun?: boolean;
  detach?: boolean;
  json?: boolean;
}

/** Returns the inspector stage of the project's pipeline, or of the first pipeline that has one. */
async function inspectorOf(project: Project): Promise<Stage> {
  const { config, library } = await checkConfig(project, { gates: GATES });
  const pipelines = [await library.pipelines.get(config?.pipeline ?? '')?.(), ...(await everyPipeline(library))];
  const stage = pipelines.flatMap((entry) => entry?.pipeline?.stages ?? []).find((one) => hasOutput(one, 'findings'));
  if (stage) return { ...stage, prompt: 'inspect.md', writes: [] };
  throw new UserError('No pipeline of this project has a stage that reports findings.', {
    next: 'Give one in .harness/pipelines/ an inspector. `storyrun validate` checks them.',
  });
}

/** Lists the commit's regular, non-empty files, relative to the project. */
async function filesAt({ root }: Project, commit: string): Promise<SizedFile[]> {
  return (await Git.at(root).records(['ls-tree', '-r', '-l', '-z', commit])).flatMap((record) => {
    const [, bytes, path] = /^100\d+ blob \w+ +(\d+)\t(.*)$/s.exec(record) ?? [];
    return path && bytes !== '0' ? { path, bytes: Number(bytes) } : [];
  });
}

const isUnder = (path: string, scope: string): boolean => scope === '.' || `${path}/`.startsWith(`${scope}/`);

/** Selects the files to read under `scope`. A file that is named explicitly is read whatever its kind. */
function within(files: SizedFile[], scope: string): SizedFile[] {
  const isWanted = (path: string): boolean => isWorthReading(path) && (scope !== '.' || !isUnder(path, '.harness'));
  const found = files.filter(({ path }) => path === scope || (isUnder(path, scope) && isWanted(path)));
  if (found.length > 0) return found;
  throw new UserError(`The last commit has nothing to read at ${scope} in this project.`, {
    next: 'Name files or folders that git tracks, and commit new ones first.',
  });
}

export default async function inspect(paths: string[], { dryRun, detach, json }: InspectOptions): Promise<number> {
  const place = await findProjectFolders();
  const { project } = place;
  const { config } = await loadConfig(project);
  const cwd = await realpath(process.cwd());
  const scopes = paths.length > 0 ? paths.map((path) => relative(project.root, resolve(cwd, path)) || '.') : ['.'];
  const { commit } = await resolveBase(project.top, 'HEAD');
  const tracked = await filesAt(project, commit);
  const files = [...new Set(scopes.flatMap((scope) => within(tracked, scope)))];
  const stage = await inspectorOf(project);
  const tasks = inspectionTasks(slicesOf(files, config.inspect_slice_files), stage.name);
  const title = `Inspection of ${scopes.includes('.') ? 'the project' : listPaths(scopes)}`;
  const edited = (await uncommittedPaths(project.top))
    .map((path) => relative(project.root, resolve(project.top, path)))
    .filter((path) => !/^(\.harness|\.\.)\//.test(path) && scopes.some((scope) => isUnder(path, scope)));

  return withLink(place.home, async (link) => {
    const started = await startTasks(place, link, {
      prefix: 'inspect',
      title,
      stages: [stage],
      tasks,
      dryRun,
      base: commit,
    });
    say(`${plural(files.length, 'file')} in ${plural(tasks.length, 'slice')}, one turn each.`);
    if (edited.length > 0) say(`Uncommitted changes are not read: ${listPaths(edited)}`, 'yellow');
    const followed = detach ? { states: [started], exitCode: 0 } : await follow(link, [started]);
    if (!json) return printOutcome(link, followed, { asList: false });
    const [state = started] = followed.states;
    const report = JSON.parse(taskReportOf(state, await readPlan(state.where.dir, state.plan)).json);
    printJson({ ...statusJson(state, link.engine()), tasks: report.tasks, findings: report.findings });
    return followed.exitCode;
  });
}
