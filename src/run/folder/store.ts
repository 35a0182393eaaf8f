import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError, writtenByNewer } from '../../platform/errors.js';
import {
  createJson,
  entryAt,
  exists,
  listFolder,
  readTextIfExists,
  writeJson,
  writeText,
} from '../../platform/files/files.js';
import { DamagedFile, readStored } from '../../platform/files/stored.js';
import { parseJson } from '../../platform/json.js';
import type { Env } from '../../platform/processes/variables.js';
import { digestOf } from '../../platform/text.js';
import { upgradePlan, type Plan } from '../../project/plan/plan.js';
import { STATE_FORMAT } from '../state/format.js';
import type { RunState } from '../state/state.js';
import { upgradeState } from '../state/upgrade.js';
import { atPresentLocation } from './project-location.js';

// A run's private folder in the home. The CLI adds plans and environments; once there is a state, only the worker writes it.

const OWNER_ONLY = { mode: 0o600 };

/** Names a project within one home: its folder's name, and enough to tell two of that name apart on a shared cluster. */
export function projectKey(taskQueue: string, root: string): string {
  const name =
    basename(root)
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^A-Za-z0-9]+/, '')
      .slice(0, 40) || 'project';
  return `${name}-${digestOf(`${taskQueue}:${root}`).slice(0, 6)}`;
}

export const workflowIdOf = (project: string, id: string): string => `${project}/${id}`;

/** Anyone can choose a workflow's id, so it is checked before it becomes a path. */
export function runDirOf(homeDir: string, workflowId: string): string | undefined {
  return /^[A-Za-z0-9][\w.-]*\/[A-Za-z0-9][\w.-]*$/.test(workflowId) ? join(homeDir, 'runs', workflowId) : undefined;
}

/** It looks for the plans and not for the state, since a run survives the loss of its snapshot. */
export const holdsRun = (dir: string): Promise<boolean> => exists(join(dir, 'plans'));

/** The workflow id that each of the home's run folders stands for. */
export async function workflowIdsIn(homeDir: string): Promise<string[]> {
  const runs = join(homeDir, 'runs');
  const ids = [];
  for (const project of await listFolder(runs))
    for (const id of await listFolder(join(runs, project))) ids.push(workflowIdOf(project, id));
  return ids;
}

/** Holds the private parts of what the run's workflow has in its history. */
export const payloadsDir = (dir: string): string => join(dir, 'payloads');
export const hasHistory = (dir: string): boolean => existsSync(payloadsDir(dir));

export const stepName = (id: number): string => String(id).padStart(3, '0');
export const stepDir = (dir: string, id: number): string => join(dir, 'steps', stepName(id));
export const turnJobDir = (dir: string, id: number): string => join(stepDir(dir, id), 'turn.job');
export const turnStartFile = (dir: string, id: number): string => join(stepDir(dir, id), 'opening.json');

const NEXT =
  '`storyrun up` restores it, if Temporal has the run. If not, move its folder aside and run the story again.';

/** It checks little, since `status` reads a thousand states. Use `readCheckedState` before doing any work on one. */
export function parseState(file: string, text: string): RunState {
  const stored = parseJson(text) as RunState | null | undefined;
  if (stored === undefined) throw new DamagedFile(file, 'it is not JSON.', NEXT);
  if (Number(stored?.format) > STATE_FORMAT) throw writtenByNewer(file);
  if (!stored?.where || !Array.isArray(stored.steps) || !Array.isArray(stored.turns))
    throw new DamagedFile(file, "it is not a run's state.", NEXT);
  const state = upgradeState(stored);
  return dirname(file) === state.where.dir ? atPresentLocation(state) : state;
}

/** Reads the state in a run's private folder, or its copy in the record. */
export async function readState(dir: string): Promise<RunState | undefined> {
  const file = join(dir, 'state.json');
  const text = await readTextIfExists(file);
  return text === undefined ? undefined : parseState(file, text);
}

export async function readCheckedState(dir: string): Promise<RunState | undefined> {
  const [state, { invalidFieldIn: misfitIn }] = await Promise.all([readState(dir), import('../state/state.js')]);
  const field = state && misfitIn(state);
  if (field === undefined) return state;
  throw new DamagedFile(join(dir, 'state.json'), `its field ${field} is missing or not valid.`, NEXT);
}

export const saveState = (state: RunState): Promise<void> =>
  writeJson(join(state.where.dir, 'state.json'), state, OWNER_ONLY);

/** Of two commands that start one story at once, the first wins. Says whether this one did. */
export const createState = (state: RunState): Promise<boolean> =>
  createJson(join(state.where.dir, 'state.json'), state, OWNER_ONLY);

/** Freezes a plan and returns its digest. */
export async function savePlan(dir: string, plan: Plan): Promise<string> {
  const text = JSON.stringify(plan, null, 2);
  const digest = digestOf(text);
  await writeText(join(dir, 'plans', `${digest}.json`), text, OWNER_ONLY);
  return digest;
}

/** The record's copy is the same plan unless it has been masked or edited, and the digest tells. */
async function planInRecord(dir: string): Promise<string | undefined> {
  const record = (await readState(dir).catch(() => undefined))?.where.record;
  return record && (await readTextIfExists(join(record, 'plan.json')))?.trimEnd();
}

export async function readPlan(dir: string, digest: string): Promise<Plan> {
  const file = join(dir, 'plans', `${digest}.json`);
  let text = await readTextIfExists(file);
  if (text === undefined || digestOf(text) !== digest) text = await planInRecord(dir);
  if (text === undefined || digestOf(text) !== digest) {
    throw new UserError(`The run's frozen plan, ${file}, is missing or has been changed.`, {
      next: 'Resume the run to freeze it again.',
    });
  }
  return upgradePlan(JSON.parse(text) as Plan);
}

export const saveEnv = (dir: string, env: Env): Promise<void> =>
  writeJson(join(dir, 'env.json'), { format: 1, env }, OWNER_ONLY);
export const readEnv = async (dir: string): Promise<Env> =>
  (await readStored<{ env: Env }>(join(dir, 'env.json')))?.env ?? {};

/** No command waits longer than this for its request to be taken. */
const REQUEST_ENV_KEPT_MS = 3600_000;

/**
 * Removes the run's environment, and those of requests that never arrived. A recent one may be about to restart the
 * run.
 */
export async function forgetEnv(dir: string): Promise<void> {
  for (const name of await listFolder(dir)) {
    const isStale =
      /^env-.+\.json$/.test(name) && Date.now() - (entryAt(join(dir, name))?.mtimeMs ?? 0) > REQUEST_ENV_KEPT_MS;
    if (isStale || name === 'env.json') await rm(join(dir, name), { force: true });
  }
}

/** A request's environment has a file of its own, since the request itself is kept for as long as the run. */
const requestEnvFile = (dir: string, request: string): string => join(dir, `env-${request}.json`);
export const saveRequestEnv = (dir: string, request: string, env: Env): Promise<void> =>
  writeJson(requestEnvFile(dir, request), { format: 1, env }, OWNER_ONLY);
export const dropRequestEnv = (dir: string, request: string): Promise<void> =>
  rm(requestEnvFile(dir, request), { force: true });

/** The request's own file stays until the snapshot has the request, since a crash before that has it read again. */
export async function takeUpRequestEnv(dir: string, request: string): Promise<void> {
  const text = await readTextIfExists(requestEnvFile(dir, request));
  if (text !== undefined) await writeText(join(dir, 'env.json'), text, OWNER_ONLY);
}
