import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { TurnRequest } from '../../agents/drivers/driver.js';
import type { Taker } from '../../agents/turn-report.js';
import { exists, listFolder, orIfMissing, writeJson } from '../../platform/files/files.js';
import { readStored, unlessDamaged } from '../../platform/files/stored.js';
import { jobFiles } from '../../platform/jobs/index.js';
import type { TurnEnded } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { StepOf } from '../state/steps.js';
import { turnRecordDir } from './record.js';
import { openingFile, stepDir, turnJobDir } from './store.js';

export const MAX_KEPT_FILES = 50;
/** Room for a screenshot. */
const MAX_KEPT_BYTES = 5_000_000;

/** How a turn began: all that another worker needs to follow it. */
export interface Opening {
  format: 1;
  by: Taker;
  conversation: TurnRequest['conversation'];
  /** How many of the person's messages its prompt holds. */
  heard: number;
  account: string;
  subscription?: boolean;
  maxCostUsd?: number;
  outage: number | null;
  scratch: string;
  outputs: string;
  /** See `worktreeIdentity`. */
  worktree: string;
  /** Its dollar cap, if that is the watcher's. */
  watchedUsd?: number;
}

export const readOpening = (runDir: string, step: number): Promise<Opening | undefined> =>
  unlessDamaged(readStored<Opening>(openingFile(runDir, step)));
export const writeOpening = (runDir: string, step: number, opening: Opening): Promise<void> =>
  writeJson(openingFile(runDir, step), opening);

/** A copy that no turn is given to write. */
const keptDir = (runDir: string, step: number): string => join(stepDir(runDir, step), 'kept');

export const acceptedOutputs = ({ turns, where }: RunState): { stage: string; attempt: number; dir: string }[] =>
  turns.flatMap(({ accepted, stage, attempt, step }) =>
    accepted ? { stage, attempt, dir: keptDir(where.dir, step) } : [],
  );

/** Not in the run's folder, whose path is too long for a socket. */
export async function scratchDir(runDir: string, step: StepOf<'turn'>, parent: string): Promise<string> {
  const earlier = (await readOpening(runDir, step.resumes?.outputsOf ?? step.id))?.scratch;
  return earlier && (await exists(earlier)) ? earlier : realpath(await mkdtemp(join(parent, 'storyrun-turn-')));
}

/** What the turn owed goes first, so that no number of other files can crowd it out. */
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
