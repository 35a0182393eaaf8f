import type { ChildProcess } from 'node:child_process';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import type { ProcessIdentity } from '../platform/processes/processes.js';
import { hasExited } from './background.js';
import { log, logPath, logSince, logSize } from './logs.js';
import { readRecord, removeRecord, writeRecord } from './records.js';

export const MAX_BACKOFF_MS = 5000;
// One failure may be a lost race for a port, and being killed says even less about the next start.
const FAILURES_TO_REPORT = 2;
const KILLS_TO_REPORT = 5;

/** Tracks the attempts to start the server or the worker, and backs off after each failure. */
export class StartAttempts {
  /** The last process seen in the role, for when the home that recorded it is gone. */
  last: ProcessIdentity | undefined;
  private child: ChildProcess | undefined;
  private logOffset = 0;
  private failures = 0;
  private notBefore = 0;

  constructor(
    private readonly home: Home,
    private readonly part: 'server' | 'worker',
  ) {}

  get pending(): boolean {
    return this.child !== undefined;
  }

  async succeeded(): Promise<void> {
    if (this.child) log(`The ${this.part} is up (pid ${this.child.pid}).`);
    await this.reset();
  }

  async reset(): Promise<void> {
    if (this.failures > 0 && readRecord(this.home, 'trouble')?.part === this.part)
      await removeRecord(this.home, 'trouble');
    this.child = undefined;
    this.failures = 0;
  }

  /** Call while nothing holds the role. */
  async attempt(start: () => Promise<ChildProcess>): Promise<void> {
    const path = logPath(this.home, this.part);
    if (this.child) {
      if (!hasExited(this.child)) return;
      const ending = `It ended with ${this.child.signalCode ?? `exit code ${this.child.exitCode}`}.`;
      if (this.child.signalCode === 'SIGKILL') return this.failed(ending, KILLS_TO_REPORT);
      return this.failed(logSince(path, this.logOffset).trim().slice(-1500) || ending);
    }
    if (performance.now() < this.notBefore) return;
    this.logOffset = logSize(path);
    try {
      this.child = await start();
    } catch (error) {
      await this.failed(messageOf(error));
    }
  }

  private async failed(message: string, toReport = FAILURES_TO_REPORT): Promise<void> {
    this.child = undefined;
    this.notBefore = performance.now() + Math.min(100 * 3 ** this.failures++, MAX_BACKOFF_MS);
    log(`The ${this.part} did not start: ${message}`);
    if (this.failures >= toReport) await writeRecord(this.home, 'trouble', { part: this.part, message });
  }
}
