import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { TurnRequest } from '../../agents/drivers/driver.js';
import type { TurnAgent } from '../../agents/turn-report.js';
import { exists, listFolder, orIfMissing, writeJson } from '../../platform/files/files.js';
import { readStored, unlessDamaged } from '../../platform/files/stored.js';
import { jobFiles } from '../../platform/jobs/index.js';
import type { TurnEnded } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { StepOf } from '../state/steps.js';
import { turnRecordDir } from './record.js';
import { stepDir, turnJobDir, turnStartFile } from './store.js';

export const MAX_KEPT_FILES = 50;
/** This leaves room for a screenshot. */
const MAX_KEPT_BYTES = 5_000_000;

/** How a turn began. It is all that a restarted worker needs to follow the turn. */
export interface TurnStart {
  format: 1;
  by: TurnAgent;
  conversation: TurnRequest['conversation'];
  /** How many of the person's messages its prompt holds. */
  heard: number;
  account: string;
  subscription?: boolean;
  maxCostUsd?: number;
  outage: number | null;
  scratch: string;
  outputs: string;
  /** The worktree's `worktreeIdentity` when the turn began. */
  worktree: string;
  /** The turn's dollar cap, if the watcher set it. */
  watchedUsd?: number;
}

export const readTurnStart = (runDir: string, step: number): Promise<TurnStart | undefined> =>
  unlessDamaged(readStored<TurnStart>(turnStartFile(runDir, step)));
export const writeTurnStart = (runDir: string, step: number, opening: TurnStart): Promise<void> =>
  writeJson(turnStartFile(runDir, step), opening);

/** Accepted outputs are copied here, where no later turn can write. */
const keptDir = (runDir: string, step: number): string => join(stepDir(runDir, step), 'kept');

export const acceptedOutputs = ({ turns, where }: RunState): { stage: string; attempt: number; dir: string }[] =>
  turns.flatMap(({ accepted, stage, attempt, step }) =>
    accepted ? { stage, attempt, dir: keptDir(where.dir, step) } : [],
  );

/** The folder lies outside the run's own, whose path is too long for a socket. */
export async function scratchDir(runDir: string, step: StepOf<'turn'>, parent: string): Promise<string> {
  const earlier = (await readTurnStart(runDir, step.resumes?.outputsOf ?? step.id))?.scratch;
  return earlier && (await exists(earlier)) ? earlier : realpath(await mkdtemp(join(parent, 'storyrun-turn-')));
}

/** The required outputs are copied first, so that no number of other files can crowd them out. */
export async function copyOutputs(from: string, to: string, owed: string[]): Promise<void> {
  await rm(to, { recursive: true, force: true });
  await mkdir(to, { recursive: true });
  const names = (await listFolder(from)).sort((a, b) => Number(owed.includes(b)) - Number(owed.includes(a)));
  for (const name of names.slice(0, MAX_KEPT_FILES)) {
    const stats = await orIfMissing(lstat(join(from, name)), null);
    if (stats?.isFile() && stats.size <= MAX_KEPT_BYTES) await copyFile(join(from, name), join(to, name));
  }
}

export async function keepTurn(
  { where, attempt }: RunState,
  step: StepOf<'turn'>,
  { report, by, changes, outputs }: TurnEnded,
  { activeMs, outputsDir, owed }: { activeMs: number; outputsDir: string; owed: string[] },
): Promise<void> {
  const folder = turnRecordDir(where.record, step.id, step.stage);
  await copyOutputs(outputsDir, keptDir(where.dir, step.id), owed);
  await copyOutputs(keptDir(where.dir, step.id), join(folder, 'outputs'), owed);
  const { stdoutFile, stderrFile } = jobFiles(turnJobDir(where.dir, step.id));
  await orIfMissing(copyFile(stdoutFile, join(folder, 'stream.log'), constants.COPYFILE_FICLONE), null);
  await orIfMissing(copyFile(stderrFile, join(folder, 'stderr.log'), constants.COPYFILE_FICLONE), null);
  await writeJson(join(folder, 'turn.json'), {
    format: 1,
    step: step.id,
    stage: step.stage,
    attempt,
    ...by,
    ending: report.ending,
    conversation: report.conversation,
    cost_usd: report.costUsd,
    tokens: report.tokens ?? null,
    seconds: activeMs / 1000,
    changes,
    problems: outputs?.kind === 'invalid' ? outputs.problems : [],
  });
}
