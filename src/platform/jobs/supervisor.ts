// `node supervisor.cjs JOB_FOLDER`, with the spec on stdin. It prints a line once the folder is claimed, by whomever.
import { readFileSync, writeSync } from 'node:fs';
import { messageOf } from '../errors.js';
import { identify } from '../processes/processes.js';
import { claim } from './folder.js';
import type { JobSpec } from './job.js';
import { Supervision } from './supervise.js';

function tellStarter(fd: 1 | 2, line: string): void {
  try {
    writeSync(fd, `${line}\n`);
  } catch {
    // The starter has died or moved on, and the job does not depend on it.
  }
}

async function supervise(): Promise<void> {
  const dir = process.argv[2];
  const self = identify(process.pid);
  if (!dir || !self) throw new Error('The supervisor needs a folder, and to find itself among the processes.');
  const supervision = new Supervision(dir, JSON.parse(readFileSync(0, 'utf8')) as JobSpec, self);
  process.on('SIGINT', () => supervision.end('stopped'));
  process.on('SIGTERM', () => supervision.shutDown());
  process.on('SIGHUP', () => supervision.shutDown());

  const ours = claim(dir, self);
  tellStarter(1, 'claimed');
  if (ours) await supervision.run();
  process.exit(0);
}

supervise().catch((error: unknown) => {
  tellStarter(2, messageOf(error));
  process.exit(1);
});
