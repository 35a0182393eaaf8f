// `pause --now` and `cancel` stop a run's jobs themselves, so they work with the engine down. This file keeps the
// request until the workflow has it, and no job starts while it is there.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readTextIfExists, writeText } from '../../platform/files/files.js';
import type { SignalName } from '../protocol.js';

type Stop = Extract<SignalName, 'pause-now' | 'cancel'>;

const fileOf = (runDir: string): string => join(runDir, 'stop');

export async function readStop(runDir: string): Promise<Stop | undefined> {
  const text = await readTextIfExists(fileOf(runDir));
  return text === undefined ? undefined : text === 'cancel' ? 'cancel' : 'pause-now';
}

/** A cancellation outranks a pause. */
export async function saveStop(runDir: string, stop: Stop): Promise<void> {
  if ((await readStop(runDir)) !== 'cancel') await writeText(fileOf(runDir), stop);
}

export const removeStop = (runDir: string): Promise<void> => rm(fileOf(runDir), { force: true });
