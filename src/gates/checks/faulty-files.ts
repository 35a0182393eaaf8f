import { readTail } from '../../platform/files/files.js';
import { faultyFilesIn } from '../../project/stories/blame.js';
import type { GateContext } from '../context.js';
import type { Trial } from '../trials/trial.js';

const READ_BYTES = 200_000;

/** The files of `commit` in which these failed commands report a fault. */
export async function faultyFilesOf({ workspace }: GateContext, commit: string, failed: Trial[]): Promise<string[]> {
  const outputs = await Promise.all(failed.map(({ log, tail }) => (log ? readTail(log, READ_BYTES) : tail.join('\n'))));
  return faultyFilesIn(outputs.join('\n'), await workspace.listFiles(commit));
}
