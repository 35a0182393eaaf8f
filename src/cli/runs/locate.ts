import { basename, join, resolve } from 'node:path';
import { UserError, messageOf } from '../../core/errors.js';
import type { RunState } from '../../core/run/state.js';
import { listFolder, readTextIfExists } from '../../host/files.js';
import type { Project } from '../../host/git/types.js';
import { type Home, openHome } from '../../host/home.js';
import { CONFIG_FILES, findProject } from '../../host/project/find.js';
import { projectKey, readState, runDirOf, workflowIdOf } from '../../host/runs/store.js';

/** The folders that hold a project's runs. */
export interface Place {
  home: Home;
  project: Project;
  /** The project's name in the home. */
  key: string;
  /** Where the records are. */
  runsDir: string;
}

export interface LocatedRun extends Place {
  state: RunState;
  /** This home has no such run: the state is the record's copy, and no engine here will move it. */
  recordOnly: boolean;
}

/** Reads only the one key, so that a run can be looked at while the config is broken, and with no schema loaded. */
async function runsDirOf({ root }: Project): Promise<string> {
  const texts = await Promise.all(CONFIG_FILES.map((file) => readTextIfExists(join(root, file)).catch(() => '')));
  const text = texts.find((found) => found?.includes('runs_dir'));
  const own = text && (await import('yaml')).parseDocument(text).get('runs_dir');
  return resolve(root, typeof own === 'string' && own.trim() ? own.trim() : '.harness/runs');
}

export async function findPlace(cwd: string = process.cwd(), options: { needsConfig?: boolean } = {}): Promise<Place> {
  const project = await findProject(cwd, options);
  const [home, runsDir] = await Promise.all([openHome(), runsDirOf(project)]);
  return { home, project, key: projectKey(home.taskQueue, project.root), runsDir };
}

export async function readRun(place: Place, id: string): Promise<LocatedRun | undefined> {
  const dir = runDirOf(place.home.dir, workflowIdOf(place.key, id));
  if (!dir) return undefined;
  const own = await readState(dir);
  if (own) return { ...place, state: own, recordOnly: false };
  const record = join(place.runsDir, id);
  const copy = await readState(record);
  // The project may have been moved or copied since the record was written.
  return copy && { ...place, state: { ...copy, where: { ...copy.where, ...place.project, record } }, recordOnly: true };
}

/** The names of the folders that may hold a run. */
export async function runIds({ home, key, runsDir }: Place): Promise<string[]> {
  const names = await Promise.all([listFolder(join(home.dir, 'runs', key)), listFolder(runsDir)]);
  return [...new Set(names.flat())].filter((name) => !name.startsWith('.') && !name.endsWith('.yaml'));
}

/** Every run of the project, oldest first. One that cannot be read is reported, and does not hide the others. */
export async function readRuns(place: Place, report: (problem: string) => void): Promise<LocatedRun[]> {
  const read = (id: string): Promise<LocatedRun | void> =>
    readRun(place, id).catch((error: unknown) => report(messageOf(error)));
  const runs = await Promise.all((await runIds(place)).map(read));
  return runs.flatMap((run) => run ?? []).sort((a, b) => a.state.startedAt - b.state.startedAt);
}

/** `idOrPath` is a run's id, or the path of its story. */
export async function locateRun(idOrPath: string, cwd: string = process.cwd()): Promise<LocatedRun> {
  const place = await findPlace(cwd);
  const id = basename(idOrPath).replace(/\.ya?ml$/i, '');
  const run = await readRun(place, id);
  if (run) return run;
  const { nearest, quoted } = await import('../../core/read/problem.js');
  const ids = (await runIds(place)).filter((other) => other !== id);
  const guess = nearest(id, ids);
  const start = `\`storyrun run STORY\` starts a run${ids.length > 0 ? ', and `storyrun status` lists them' : ''}.`;
  throw new UserError(`There is no run ${quoted(id)} in ${place.project.root}.`, {
    next: guess ? `Did you mean ${guess}? ${start}` : start,
  });
}
