import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, listFolder, writeJson } from '../../platform/files/files.js';
import { readStored, unlessDamaged } from '../../platform/files/stored.js';
import type { Env } from '../../platform/processes/variables.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import { locationFor } from '../../run/folder/project-location.js';

// A file that asks for a sweep. Settings and tokens travel in it, and never through Temporal. Only a sweep removes
// these files. Their stored names say "order".

export interface SweepRequest {
  format: 1;
  settings: TrackerSettings;
  env: Env;
  /**
   * When a person ran `sync`, which also retries the briefs that are stuck or waiting. It is 0 for a run's own request.
   */
  askedAt: number;
}

/** What sweeps have learnt about the tracker as a whole. */
export interface TrackerState {
  format: 1;
  /** The end of its rate limit, in epoch ms. */
  until: number;
  problem: string | null;
}

const OWNER_ONLY = { mode: 0o600 };
const standingFile = (outbox: string): string => join(outbox, 'standing-order.json');
export const sweepRequestFile = (outbox: string, name: string): string => join(outbox, 'orders', name);

/** Returns the name of the request's file, which is deleted once a sweep has acted on it. */
export async function requestSweep(
  outbox: string,
  settings: TrackerSettings,
  env: Env,
  askedAt: number = 0,
): Promise<string> {
  const name = `${Date.now()}-${randomBytes(4).toString('hex')}.json`;
  const request: SweepRequest = { format: 1, settings, env: settings.tracker === 'markdown' ? {} : env, askedAt };
  await writeJson(sweepRequestFile(outbox, name), request, OWNER_ONLY);
  return name;
}

const requestNames = async (outbox: string): Promise<string[]> =>
  (await listFolder(join(outbox, 'orders'))).filter((name) => name.endsWith('.json'));

export const hasSweepRequests = async (outbox: string): Promise<boolean> =>
  (await exists(standingFile(outbox))) || (await requestNames(outbox)).length > 0;

/** Returns the newest request, and the file names of all the new requests that it replaces. */
export async function readSweepRequests(
  outbox: string,
): Promise<{ request: SweepRequest | undefined; names: string[] }> {
  const names = await requestNames(outbox);
  const files = [standingFile(outbox), ...names.map((name) => sweepRequestFile(outbox, name))];
  // Deleting a damaged request loses no brief, since the next run or `sync` writes another.
  const read = (file: string): Promise<SweepRequest | undefined> =>
    unlessDamaged(readStored<SweepRequest>(file), () => rm(file, { force: true }));
  const requests = (await Promise.all(files.map(read))).flatMap((one) => one ?? []);
  const newest = requests.at(-1);
  if (!newest) return { request: undefined, names };
  const root = locationFor(outbox)?.root;
  const settings = root ? { ...newest.settings, root } : newest.settings;
  return { request: { ...newest, settings, askedAt: Math.max(...requests.map(({ askedAt }) => askedAt)) }, names };
}

/**
 * Deletes the requests that were acted on, and keeps `standing` for the next attempt. Without it, the person's
 * environment is gone from the outbox.
 */
export async function finishSweepRequests(
  outbox: string,
  names: string[],
  standing: SweepRequest | undefined,
): Promise<void> {
  if (standing) await writeJson(standingFile(outbox), standing, OWNER_ONLY);
  else await rm(standingFile(outbox), { force: true });
  for (const name of names) await rm(sweepRequestFile(outbox, name), { force: true });
}

export const ALL_WELL: TrackerState = { format: 1, until: 0, problem: null };
export const readTrackerState = async (outbox: string): Promise<TrackerState> =>
  (await unlessDamaged(readStored<TrackerState>(join(outbox, 'tracker.json')))) ?? ALL_WELL;
export const saveTrackerState = (outbox: string, state: TrackerState): Promise<void> =>
  writeJson(join(outbox, 'tracker.json'), state);
