// Loading Temporal's client takes a command longer than all else that it does, and the worker has one open. So a command
// leaves a run's name in the home and rings, and the worker signals the workflow for it.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunState } from '../core/run/state.js';
import { listFolder, readTextIfExists, writeText } from '../host/files.js';
import type { Home } from '../host/home.js';
import { within } from '../host/jobs/family.js';
import { signalProcess } from '../host/processes.js';
import { readState, runDirOf } from '../host/runs/store.js';
import { readRecord } from './records.js';

const RING = 'SIGUSR2';
const PATIENCE_MS = 3000;

const folderOf = (home: Home): string => join(home.dir, 'bell');

/** False when the worker did not signal the workflow in time. The caller then does, and learns why it cannot. */
export async function ring(home: Home, { workflowId }: RunState): Promise<boolean> {
  const worker = readRecord(home, 'worker')?.process;
  const slip = join(folderOf(home), `${randomUUID()}.slip`);
  try {
    await writeText(slip, workflowId, { fsync: false });
  } catch {
    // On a full disk, a run can still be followed.
    return false;
  }
  if (worker && signalProcess(worker, RING) && (await within(PATIENCE_MS, () => !existsSync(slip)))) return true;
  await rm(slip, { force: true });
  return false;
}

/** For the worker, before it announces itself: the signal would end a process that does not listen. */
export function answerBell(home: Home, nudge: (run: RunState) => Promise<void>): void {
  const answering = new Set<string>();
  async function answer(slip: string): Promise<void> {
    if (answering.has(slip)) return;
    answering.add(slip);
    try {
      const dir = runDirOf(home.dir, (await readTextIfExists(slip)) ?? '');
      const run = dir && (await readState(dir));
      if (run) await nudge(run).then(() => rm(slip, { force: true }));
    } finally {
      answering.delete(slip);
    }
  }
  async function answerAll(): Promise<void> {
    const slips = (await listFolder(folderOf(home))).filter((name) => name.endsWith('.slip'));
    await Promise.all(slips.map((name) => answer(join(folderOf(home), name))));
  }
  // A failure is left for whoever rang to find.
  process.on(RING, () => void answerAll().catch(() => {}));
}
