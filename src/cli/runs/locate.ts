import { basename, join, resolve } from 'node:path';
import { messageOf, UserError } from '../../core/errors.js';
import type { RunState } from '../../core/run/state.js';
import { listFolder } from '../../host/files.js';
import type { Project } from '../../host/git/types.js';
import { type Home, openHome } from '../../host/home.js';
import { findProject } from '../../host/project/find.js';
import { keyOfProject } from '../../host/project/key.js';
import { looseSettings } from '../../host/project/loose.js';
import { stateIn } from '../../host/runs/list.js';
import { hasHistory, readState, runDirOf, workflowIdOf } from '../../host/runs/store.js';
import { statSync } from 'node:fs';
import { readSnapshot } from './snapshot.js';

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

export async function findPlace(cwd: string = process.cwd(), options: { needsConfig?: boolean } = {}): Promise<Place> {
  const project = await findProject(cwd, options);
  const [home, own] = await Promise.all([openHome(), looseSettings(project, ['runs_dir'])]);
  const runsDir = resolve(project.root, own.runs_dir ?? '.harness/runs');
  return { home, project, key: await keyOfProject(home, project, runsDir), runsDir };
}

export async function readRun(place: Place, id: string): Promise<LocatedRun | undefined> {
  const dir = runDirOf(place.home.dir, workflowIdOf(place.key, id));
  if (!dir) return undefined;
  const own = await readSnapshot(dir);
  if (own) return { ...place, state: own, recordOnly: false };
  const record = join(place.runsDir, id);
  const copy = await readState(record);
  return copy && ofRecord(place, copy, record);
}

/** The project may have been moved or copied since the record was written. */
function ofRecord(place: Place, copy: RunState, record: string): LocatedRun {
  return { ...place, state: { ...copy, where: { ...copy.where, ...place.project, record } }, recordOnly: true };
}

/** The names of the folders that may hold a run. */
export async function runIds({ home, key, runsDir }: Place): Promise<string[]> {
  const names = await Promise.all([listFolder(join(home.dir, 'runs', key)), listFolder(runsDir)]);
  return [...new Set(names.flat())].filter((name) => !name.startsWith('.') && !name.endsWith('.yaml'));
}

/** Every run of the project, oldest first. One that cannot be read is reported, and does not hide the others. */
export async function readRuns(place: Place, report: (problem: string) => void): Promise<LocatedRun[]> {
  const read = (id: string): LocatedRun | undefined => {
    const dir = runDirOf(place.home.dir, workflowIdOf(place.key, id));
    if (!dir) return undefined;
    const own = stateIn(dir, report);
    if (own) return { ...place, state: own, recordOnly: false };
    const record = join(place.runsDir, id);
    const copy = own === undefined && stateIn(record, report);
    return copy ? ofRecord(place, copy, record) : undefined;
  };
  const ids = await runIds(place);
  for (const dir of ids.flatMap((id) => runDirOf(place.home.dir, workflowIdOf(place.key, id)) ?? []))
    if (!statSync(join(dir, 'state.json'), { throwIfNoEntry: false })?.size && hasHistory(dir))
      await readSnapshot(dir).catch((error: unknown) => report(messageOf(error)));
  return ids.flatMap((id) => read(id) ?? []).sort((a, b) => a.state.startedAt - b.state.startedAt);
}

/** `idOrPath` is a run's id, or the path of its story. */
export async function locateRun(idOrPath: string, cwd: string = process.cwd()): Promise<LocatedRun> {
  const place = await findPlace(cwd);
  const id = basename(idOrPath).replace(/\.ya?ml$/i, '');
  const run = await readRun(place, id);
  if (run) return run;
  const [upcoming] = await (await import('../schedules/upcoming.js')).upcomingRuns(place, id);
  if (upcoming)
    throw new UserError(`${id} has not started yet.`, {
      next: `${upcoming}\n\`storyrun schedule remove NAME\` withdraws it.`,
    });
  const { nearest, quoted } = await import('../../core/read/problem.js');
  const ids = (await runIds(place)).filter((other) => other !== id);
  const guess = nearest(id, ids);
  const start = `\`storyrun run STORY\` starts a run${ids.length > 0 ? ', and `storyrun status` lists them' : ''}.`;
  throw new UserError(`There is no run ${quoted(id)} in ${place.project.root}.`, {
    next: guess ? `Did you mean ${guess}? ${start}` : start,
  });
}
