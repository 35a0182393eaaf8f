// What a run's writing stages have left in the worktree outside their change.
import { join } from 'node:path';
import type { LeftOutRecord } from '../../agents/outputs/left-out-record.js';
import { entryAt, writeJson } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import type { RunState } from '../state/state.js';
import { turnStartFile } from './store.js';

const fileOf = (runDir: string): string => join(runDir, 'left-out.json');

export const readLeftOut = async (runDir: string): Promise<LeftOutRecord> =>
  (await readStored<LeftOutRecord>(fileOf(runDir))) ?? { entries: [], generated: [] };

/** Two turns may end at once. */
const changing = new KeyedMutex();

export const changeLeftOut = (
  runDir: string,
  change: (record: LeftOutRecord) => LeftOutRecord,
): Promise<LeftOutRecord> =>
  changing.runExclusive(runDir, async () => {
    const record = change(await readLeftOut(runDir));
    if (record.entries.length + record.generated.length > 0) await writeJson(fileOf(runDir), { ...record, format: 1 });
    return record;
  });

/**
 * The time is by the file system's clock, which also dates what the turn writes. It is 0 for a turn on another worker.
 */
export const turnBeganAt = (runDir: string, step: number): number => entryAt(turnStartFile(runDir, step))?.mtimeMs ?? 0;

/** Anything in the worktree that is older than this came from the setup, and can be made again. */
export const firstTurnBeganAt = ({ where, turns: [first] }: RunState): number =>
  first ? turnBeganAt(where.dir, first.step) : 0;
