import { join, resolve } from 'node:path';
import { UserError, messageOf } from '../../platform/errors.js';
import { listFolder } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { openHome, type Home } from '../../platform/home.js';
import { looseSettings } from '../../project/config/loose.js';
import { findProject } from '../../project/find.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { stateIn } from '../folder/list.js';
import { keyOfProject } from '../folder/project-key.js';
import { readState, runDirOf, workflowIdOf } from '../folder/store.js';
import type { RunState } from '../state/state.js';
import { readSnapshot } from './snapshot.js';

/** The folders that hold a project's runs. */
export interface ProjectFolders {
  home: Home;
  project: Project;
  /** The project's name in the home. */
  key: string;
  /** Where the records are. */
  runsDir: string;
}

export interface LocatedRun extends ProjectFolders {
  state: RunState;
  /** This home has no such run: the state is the record's copy, and no engine here will move it. */
  recordOnly: boolean;
}

export async function findProjectFolders(
  cwd: string = process.cwd(),
  options: { needsConfig?: boolean } = {},
): Promise<ProjectFolders> {
  const project = await findProject(cwd, options);
  const [home, own] = await Promise.all([openHome(), looseSettings(project, ['runs_dir'])]);
  const runsDir = resolve(project.root, own.runs_dir ?? '.harness/runs');
  return { home, project, key: await keyOfProject(home, project, runsDir), runsDir };
}

export async function readRun(place: ProjectFolders, id: string): Promise<LocatedRun | undefined> {
  const dir = runDirOf(place.home.dir, workflowIdOf(place.key, id));
  if (!dir) return undefined;
  const own = await readSnapshot(dir);
  if (own) return { ...place, state: own, recordOnly: false };
  const record = join(place.runsDir, id);
  const copy = await readState(record);
  return copy && ofRecord(place, copy, record);
}

/** The project may have been moved or copied since the record was written. */
function ofRecord(place: ProjectFolders, copy: RunState, record: string): LocatedRun {
  return { ...place, state: { ...copy, where: { ...copy.where, ...place.project, record } }, recordOnly: true };
}

/** The names of the folders that may hold a run. */
export async function runIds({ home, key, runsDir }: ProjectFolders): Promise<string[]> {
  const names = await Promise.all([listFolder(join(home.dir, 'runs', key)), listFolder(runsDir)]);
  return [...new Set(names.flat())].filter((name) => !name.startsWith('.') && !name.endsWith('.yaml'));
}

/** Every run of the project, oldest first. One that cannot be read is reported, and does not hide the others. */
export async function readRuns(place: ProjectFolders, report: (problem: string) => void): Promise<LocatedRun[]> {
  const runs: LocatedRun[] = [];
  for (const id of await runIds(place)) {
    const dir = runDirOf(place.home.dir, workflowIdOf(place.key, id));
    if (!dir) continue;
    // Nearly every state is whole, and reading it at once is several times quicker.
    const own = stateIn(dir, () => {}) ?? (await readSnapshot(dir).catch((error) => (report(messageOf(error)), null)));
    const record = join(place.runsDir, id);
    const copy = own === undefined && stateIn(record, report);
    if (own) runs.push({ ...place, state: own, recordOnly: false });
    else if (copy) runs.push(ofRecord(place, copy, record));
  }
  return runs.sort((a, b) => a.state.startedAt - b.state.startedAt);
}

export class NoSuchRun extends UserError {
  constructor(
    readonly place: ProjectFolders,
    readonly id: string,
    message: string,
    next: string,
  ) {
    super(message, { next });
  }
}

/** `idOrPath` is a run's id, or the path of its story. */
export async function locateRun(idOrPath: string, cwd: string = process.cwd()): Promise<LocatedRun> {
  const place = await findProjectFolders(cwd);
  const id = storyIdOf(idOrPath);
  const run = await readRun(place, id);
  if (run) return run;
  const { nearest, quoted } = await import('../../platform/yaml/problem.js');
  const ids = (await runIds(place)).filter((other) => other !== id);
  const guess = nearest(id, ids);
  const start = `\`storyrun run STORY\` starts a run${ids.length > 0 ? ', and `storyrun status` lists them' : ''}.`;
  const next = guess ? `Did you mean ${guess}? ${start}` : start;
  throw new NoSuchRun(place, id, `There is no run ${quoted(id)} in ${place.project.root}.`, next);
}
