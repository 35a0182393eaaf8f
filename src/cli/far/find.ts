// Tells a run on another machine from one here. `status` loads this file, so Temporal's client is imported late.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../core/errors.js';
import { type Home, openHome } from '../../host/home.js';
import { readRecord } from '../../worker/records.js';
import { type Place, findPlace, readRun } from '../runs/locate.js';
import { refuseOwnTurn, runIdOf } from '../runs/shell.js';
import type { FarRun } from './control.js';
import type { Sighting } from './line.js';

/** A project's key, then a run's id. */
export const WORKFLOW_ID = /^[A-Za-z0-9][\w.-]*-([0-9a-f]{6}|[0-9a-f]{12})\/[A-Za-z0-9][\w.-]*(?<!\.ya?ml)$/i;

/** False is certain, and costs no import. */
function mayHaveCluster(home: Home): boolean {
  const { TEMPORAL_ADDRESS, TEMPORAL_CONFIG_FILE, XDG_CONFIG_HOME } = process.env;
  const folders = [XDG_CONFIG_HOME || [], join(homedir(), '.config'), join(homedir(), 'Library/Application Support')];
  const hasProfile = folders.flat().some((folder) => existsSync(join(folder, 'temporalio', 'temporal.toml')));
  return Boolean(
    TEMPORAL_ADDRESS || TEMPORAL_CONFIG_FILE || hasProfile || readRecord(home, 'settings')?.temporal.cluster,
  );
}

/** The run that a workflow's id names, or the story's run in the pool when this home has none. Call one of its methods. */
export async function farRun(id: string): Promise<FarRun | undefined> {
  if (WORKFLOW_ID.test(id)) {
    const place = await findPlace().catch(() => undefined);
    if (id.startsWith(`${place?.key}/`)) return undefined;
    return (await import('./control.js')).runNamed(await openHome(), id, place);
  }
  const place = await findPlace();
  if (!mayHaveCluster(place.home) || (await readRun(place, runIdOf(id)))?.recordOnly === false) return undefined;
  return (await import('./control.js')).runInPool(place, runIdOf(id));
}

/** For a command that an agent must not give to its own run. */
export function farRunToControl(id: string): Promise<FarRun | undefined> {
  refuseOwnTurn(id);
  return farRun(id);
}

/** For `status`: the one run, or those of the project's pool. */
export async function seeFar({ place, id }: { place?: Place; id?: string }): Promise<Sighting[]> {
  if (id !== undefined) return [(await (await farRun(id))?.look()) ?? []].flat();
  if (!place || !mayHaveCluster(place.home)) return [];
  const remote = await (await import('./remote.js')).remoteOf(place.project);
  return remote ? (await import('./control.js')).runsInPool(place.home, remote.key) : [];
}

/** For `run`: a story that is under way in the pool would be paid for twice. */
export async function refusalsOfPool(place: Place, ids: string[]): Promise<Map<string, UserError>> {
  const twins = ids.length > 0 ? (await seeFar({ place })).filter(({ id, isOpen }) => isOpen && ids.includes(id)) : [];
  const refusalOf = ({ id, status }: Sighting): UserError =>
    new UserError(`${id} is ${status} in the pool.`, {
      next: `\`storyrun run --pool ${id}\` goes on with it there. To run it here, \`storyrun cancel ${id}\` first.`,
    });
  return new Map(twins.map((twin) => [twin.id, refusalOf(twin)]));
}
