import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError, writtenByNewer } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { upgradePlan, type Plan } from '../../core/plan.js';
import type { Request } from '../../core/run/events.js';
import type { RunState } from '../../core/run/state.js';
import { digestOf } from '../../core/text.js';
import { createJson, listFolder, readTextIfExists, writeJson, writeText } from '../files.js';
import type { Env } from '../jobs/job.js';
import { atPresentLocation } from '../project/location.js';
import { DamagedFile, readStored } from '../stored.js';

// A run's private folder in the home. The CLI adds plans and requests; once there is a state, only the worker writes it.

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

export const stepName = (id: number): string => String(id).padStart(3, '0');
export const stepDir = (dir: string, id: number): string => join(dir, 'steps', stepName(id));
export const turnJobDir = (dir: string, id: number): string => join(stepDir(dir, id), 'turn.job');
export const openingFile = (dir: string, id: number): string => join(stepDir(dir, id), 'opening.json');

export function parseState(file: string, text: string): RunState {
  const next = 'Move its folder aside, and run the story again.';
  const state = parseJson(text) as RunState | null | undefined;
  if (state === undefined) throw new DamagedFile(file, 'it is not JSON.', next);
  if (Number(state?.format) > 1) throw writtenByNewer(file);
  if (!state?.where || !Array.isArray(state.steps) || !Array.isArray(state.turns))
    throw new DamagedFile(file, "it is not a run's state.", next);
  return dirname(file) === state.where.dir ? atPresentLocation(state) : state;
}

/** Reads the state in a run's private folder, or its copy in the record. */
export async function readState(dir: string): Promise<RunState | undefined> {
  const file = join(dir, 'state.json');
  const text = await readTextIfExists(file);
  return text === undefined ? undefined : parseState(file, text);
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
export const forgetEnv = (dir: string): Promise<void> => rm(join(dir, 'env.json'), { force: true });

export interface Letter {
  format: 1;
  request: Request;
  /** The sender's environment, for a request that starts or resumes the run. */
  env?: Env;
}

/** Returns the request's name. Its file is gone once the state reflects it. */
export async function postRequest(dir: string, request: Request, env?: Env): Promise<string> {
  const name = `${Date.now()}-${randomBytes(4).toString('hex')}.json`;
  await writeJson(join(dir, 'inbox', name), { format: 1, request, env } satisfies Letter, OWNER_ONLY);
  return name;
}

export const pendingRequests = async (dir: string): Promise<string[]> =>
  (await listFolder(join(dir, 'inbox'))).filter((name) => name.endsWith('.json'));
export const readRequest = (dir: string, name: string): Promise<Letter | undefined> =>
  readStored<Letter>(join(dir, 'inbox', name));
export const dropRequest = async (dir: string, name: string): Promise<void> =>
  rmSync(join(dir, 'inbox', name), { force: true });
