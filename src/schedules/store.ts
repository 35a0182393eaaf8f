import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createJson, listFolder, writeJson } from '../platform/files/files.js';
import { DamagedFile, readStored } from '../platform/files/stored.js';
import type { Project } from '../platform/git/types.js';
import type { Env } from '../platform/processes/variables.js';
import type { Config } from '../project/config/schema.js';
import { movedPath, readLocation } from '../run/folder/project-location.js';
import { SCHEDULE_NAME, type ScheduleKey } from './protocol.js';
import type { When } from './when.js';

// Temporal only says when to check a schedule. What to run, and whether it is due, is read from these owner-only files.

export interface Schedule extends ScheduleKey {
  format: 1;
  when: When;
  createdAt: number;
  where: Project & { cwd: string };
  /** The command, its options, and what follows `--`. */
  command: 'run' | 'inspect' | 'sync' | 'intake';
  options: string[];
  operands: string[];
  /** Kept as it was typed, since it means another instant each time. */
  until?: string;
  /** A copy of the notice settings, for telling the person when the config itself is broken. */
  config: Pick<Config, 'notify' | 'notify_command' | 'env' | 'secrets' | 'not_secrets'>;
  /** Emptied once the schedule has no run left. */
  env: Env;
}

/** How one scheduled run of the command went. */
export interface Occurrence {
  dueAt: number;
  endedAt: number;
  /** Null when the command did not run to its end. */
  exitCode: number | null;
  /** The end of what it printed. */
  message: string;
}

const OWNER_ONLY = { mode: 0o600 };
const KEPT_OCCURRENCES = 10;

export const scheduleDir = (homeDir: string, { project, name }: ScheduleKey): string =>
  join(homeDir, 'schedules', project, name);
const scheduleFile = (homeDir: string, key: ScheduleKey): string => join(scheduleDir(homeDir, key), 'schedule.json');
const pastFile = (homeDir: string, key: ScheduleKey): string => join(scheduleDir(homeDir, key), 'past.json');

/** Returns false if the name is taken. */
export const createSchedule = (homeDir: string, schedule: Schedule): Promise<boolean> =>
  createJson(scheduleFile(homeDir, schedule), schedule, OWNER_ONLY);

export async function readSchedule(homeDir: string, key: ScheduleKey): Promise<Schedule | undefined> {
  const advice = `\`storyrun schedule remove ${key.name}\` removes it.`;
  const schedule = await readStored<Schedule>(scheduleFile(homeDir, key), advice);
  const now = readLocation(homeDir, key.project);
  if (!schedule || !now) return schedule;
  const moved = (path: string): string => movedPath(path, schedule.where.root, now.root);
  const where = { root: now.root, top: now.top, cwd: moved(schedule.where.cwd) };
  return { ...schedule, where, operands: schedule.operands.map(moved) };
}

export async function scheduleKeys(homeDir: string, only?: string): Promise<ScheduleKey[]> {
  const projects = only ? [only] : await listFolder(join(homeDir, 'schedules'));
  const keysOf = async (project: string): Promise<ScheduleKey[]> =>
    (await listFolder(join(homeDir, 'schedules', project)))
      .filter((name) => SCHEDULE_NAME.test(name))
      .map((name) => ({ project, name }));
  return (await Promise.all(projects.map(keysOf))).flat();
}

/**
 * Returns the occurrences, oldest first. A damaged file counts as one at the time it was written, so that no earlier
 * time runs twice.
 */
export async function readPast(homeDir: string, key: ScheduleKey): Promise<Occurrence[]> {
  const file = pastFile(homeDir, key);
  try {
    return (await readStored<{ past: Occurrence[] }>(file))?.past ?? [];
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    const at = Math.floor((await stat(file)).mtimeMs);
    return [{ dueAt: at, endedAt: at, exitCode: null, message: error.message }];
  }
}

export async function addOccurrence(homeDir: string, key: ScheduleKey, occurrence: Occurrence): Promise<void> {
  const past = [...(await readPast(homeDir, key)), occurrence].slice(-KEPT_OCCURRENCES);
  await writeJson(pastFile(homeDir, key), { format: 1, past }, OWNER_ONLY);
}

/** Only a time after this one can be due. */
export const handledUntil = ({ createdAt }: Schedule, past: Occurrence[]): number => past.at(-1)?.dueAt ?? createdAt;
export const isSpent = ({ when }: Schedule, past: Occurrence[]): boolean => when.kind === 'once' && past.length > 0;

export const dropScheduleEnv = (homeDir: string, schedule: Schedule): Promise<void> =>
  writeJson(scheduleFile(homeDir, schedule), { ...schedule, env: {} }, OWNER_ONLY);

export async function removeSchedule(homeDir: string, key: ScheduleKey): Promise<void> {
  await rm(scheduleFile(homeDir, key), { force: true });
  await rm(scheduleDir(homeDir, key), { recursive: true, force: true, maxRetries: 3 });
}
