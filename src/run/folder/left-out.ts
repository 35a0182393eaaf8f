// What a run's writing stages have left in the worktree outside their change.
import { join } from 'node:path';
import type { LeftOutRecord } from '../../agents/outputs/left-out-record.js';
import { entryAt, writeJson } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import type { RunState } from '../state/state.js';
import { openingFile } from './store.js';

const fileOf = (runDir: string): string => join(runDir, 'left-out.json');

export const readLeftOut = async (runDir: string): Promise<LeftOutRecord> =>
  (await readStored<LeftOutRecord>(fileOf(runDir))) ?? { entries: [], generated: [] };

export const writeLeftOut = (runDir: string, record: LeftOutRecord): Promise<void> =>
  writeJson(fileOf(runDir), { ...record, format: 1 });

/** By the clock of the file system, which also dates what the turn writes. 0 for a turn that another host took. */
export const turnBeganAt = (runDir: string, step: number): number => entryAt(openingFile(runDir, step))?.mtimeMs ?? 0;

/** Whatever in the worktree is older than this, the setup can make again. */
export const firstTurnBeganAt = ({ where, turns: [first] }: RunState): number =>
  first ? turnBeganAt(where.dir, first.step) : 0;
