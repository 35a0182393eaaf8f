import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import { identify, type ProcessIdentity } from '../processes/processes.js';
import { waitUntil } from '../processes/wait-until.js';
import { Mask } from '../secrets/mask.js';
import { secretsIn } from '../secrets/secrets.js';
import { CappedFile } from './capped-file.js';
import { spawnCommand } from './command.js';
import { jobFiles, wasAskedToStop, writeProgress, writeResult } from './folder.js';
import { JobProcesses, inheritedMarkers, markerOf } from './job-processes.js';
import { endedAs, type JobResult, type JobSpec } from './job.js';
import { Limits, TICK_MS } from './limits.js';
import { LineFilter } from './line-filter.js';
import { openPipes, type Pipe } from './pipe.js';

const PROGRESS_MS = 1000;
/** How long to wait for a child, such as `tee`, that is still passing on the output of a command that has exited. */
const LAST_OUTPUT_MS = 300;
const FULL_DISK_RETRY_MS = 500;

function succeeds(write: () => unknown): boolean {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}

/** Runs one claimed job to its result. No failure to write a file ends the supervision. */
export class Supervision {
  private readonly limits: Limits;
  private readonly family: JobProcesses;
  private files: CappedFile[] = [];
  private pipes: Pipe[] = [];
  private command: ProcessIdentity | undefined;
  private result: JobResult | undefined;
  private onDecided = (): void => {};

  constructor(
    private readonly dir: string,
    private readonly spec: JobSpec,
    private readonly self: ProcessIdentity,
  ) {
    this.limits = new Limits(spec);
    this.family = new JobProcesses(self);
  }

  /** The first reason to end is the one recorded. */
  end(ending: JobResult['ending'], exit: Partial<JobResult> = {}): void {
    this.result ??= { ...endedAs(ending, this.limits.activeMs()), ...exit };
    this.onDecided();
  }

  shutDown(): void {
    // A shutdown signals every process at once, so the command may have died of it a moment ago.
    if (this.result?.signal || (this.result?.exitCode ?? 0) > 128) this.result = undefined;
    this.end(this.limits.endsOnFinalLine ? 'lingered' : 'lost');
  }

  async run(): Promise<void> {
    const decided = new Promise<void>((resolve) => (this.onDecided = resolve));
    await this.start().catch((error: unknown) => {
      this.files[1]?.write(Buffer.from(`${messageOf(error)}\n`));
      this.end('unstartable');
    });
    const timers = [
      setInterval(() => this.checkLimits(), TICK_MS),
      setInterval(() => this.recordProgress(), PROGRESS_MS),
    ];
    if (!this.result) await decided;
    timers.forEach(clearInterval);

    const closed = this.drain();
    if (succeeds(() => this.flush(closed))) this.record(this.result);
    if (!closed && this.result?.ending === 'exited') await waitUntil(LAST_OUTPUT_MS, () => this.drain());
    await this.family.end(this.command);
    this.drain();
    // An agent's output cost money, so it is held in memory until a full disk has room for it.
    while (!succeeds(() => this.finish()) && existsSync(this.dir)) await sleep(FULL_DISK_RETRY_MS);
  }

  private async start(): Promise<void> {
    const { dir, spec, limits } = this;
    const { stdoutFile, stderrFile } = jobFiles(dir);
    const mask = new Mask(spec.secrets ?? secretsIn(spec.env));
    const stdout = new CappedFile(stdoutFile, spec.outputCap, mask);
    const stderr = new CappedFile(stderrFile, spec.outputCap, mask);
    const filter = spec.dropLines ? new LineFilter(spec.dropLines) : undefined;
    this.files = [stdout, stderr];
    if (wasAskedToStop(dir)) return this.end('stopped');

    const onStdout = (chunk: Buffer): void => (stdout.write(filter?.push(chunk) ?? chunk), limits.noteStdout(chunk));
    const onStderr = (chunk: Buffer): void => (stderr.write(chunk), limits.noteOutput());
    const readers = [{ path: `${stdoutFile}.pipe`, onData: onStdout }];
    if (!spec.mergeOutput) readers.push({ path: `${stderrFile}.pipe`, onData: onStderr });
    this.pipes = openPipes(readers, spec.env.PATH);

    const child = await spawnCommand(spec, { ...inheritedMarkers(), [markerOf(this.self)]: '1' }, this.pipes);
    child.on('exit', (exitCode, signal) => {
      // Only now is it certain that a process group with this number is the command's own.
      succeeds(() => this.family.track([], child.pid));
      this.end('exited', { exitCode, signal });
    });
    this.command = identify(child.pid ?? 0);
    if (this.command) this.family.members = [this.command];
    this.record();
  }

  private checkLimits(): void {
    const limit = this.limits.reached();
    if (limit) this.end(limit);
  }

  private recordProgress(): void {
    if (!existsSync(this.dir)) return this.end('lost');
    succeeds(() => this.family.track());
    for (const file of this.files) file.catchUp();
    const [stdout] = this.files;
    const answered = this.limits.endsOnFinalLine && !stdout?.holdsBack && succeeds(() => stdout?.flush(false));
    this.record(answered ? endedAs('lingered', this.limits.activeMs()) : undefined);
  }

  private record(result?: JobResult): void {
    const { dir, command, family, limits } = this;
    succeeds(() => writeProgress(dir, { activeMs: limits.activeMs(), command, processes: family.members, result }));
  }

  private drain(): boolean {
    return this.pipes.map((pipe) => pipe.drain()).every(Boolean);
  }

  private flush(isWhole: boolean): void {
    for (const file of this.files) file.flush(isWhole);
  }

  private finish(): void {
    this.flush(true);
    if (this.result) writeResult(this.dir, this.result);
  }
}
