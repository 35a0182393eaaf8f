// A repository's whole suites take turns. A home has one worker, so the queue is in memory.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { addSuiteTimes, hangTimeoutFor, readSuiteTimes } from '../../gates/trials/suite-times.js';
import type { SuiteSlot } from '../../gates/context.js';
import { listFolder, writeJson } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import type { Home } from '../../platform/home.js';
import { readProgress } from '../../platform/jobs/folder.js';
import { resultsUnder, runningJobsUnder } from '../../platform/jobs/index.js';
import { digestOf } from '../../platform/text.js';

const POLL_MS = 50;
/** Checking the holders' jobs costs far more than checking the queue, so it is done less often. */
const POLLS_PER_LOOK_AT_JOBS = 20;

const WAITING = 'Waiting for the suite slot: another suite of this repository is running.';
const GOING_AHEAD = 'The other suite is taking far longer than usual, so this one goes ahead beside it.';

export interface SlotRequest {
  /** The repository's path. */
  top: string;
  slots: number;
  /** The step's folder identifies the holder, also across restarts of the worker. */
  stepDir: string;
  note: (text: string) => unknown;
  /** Ends the waiting by throwing its reason. */
  signal?: AbortSignal;
}

const shortDigest = (text: string): string => digestOf(text).slice(0, 16);
const jobsOf = (stepDir: string): Promise<string[]> => runningJobsUnder(stepDir).catch(() => []);

export class SuiteSlots {
  private readonly semaphores = new Map<string, Promise<Semaphore>>();

  constructor(
    private readonly home: Home,
    private readonly patience: (times: number[]) => number = hangTimeoutFor,
  ) {}

  for(request: SlotRequest): SuiteSlot {
    const { home, semaphores } = this;
    const { stepDir } = request;
    const repository = shortDigest(request.top);
    return async (work) => {
      const loading = semaphores.get(repository) ?? new Semaphore(join(home.dir, 'suite-slots', repository)).load();
      semaphores.set(repository, loading);
      const [semaphore, earlier] = await Promise.all([loading, resultsUnder(stepDir)]);
      try {
        await semaphore.acquire(request, async () => this.patience(await readSuiteTimes(home, repository)));
        const value = await work();
        // The jobs' own times are used, since they leave out waiting and sleep, and survive a restart of the worker.
        const results = [...(await resultsUnder(stepDir))];
        const times = results.flatMap(([dir, job]) => (!earlier.has(dir) && job.exitCode === 0 ? job.activeMs : []));
        await addSuiteTimes(home, repository, times);
        return value;
      } finally {
        await semaphore.release(stepDir);
      }
    };
  }
}

/** Each holder is also a file, since its suite outlives the worker. One that cannot be read or written stops nothing. */
class Semaphore {
  /** By step. A `detached` holder has no activity at work on it, and keeps the slot for as long as its job runs. */
  private readonly holders = new Map<string, 'attached' | 'detached'>();
  private readonly waiters: SlotRequest[] = [];

  constructor(private readonly dir: string) {}

  async load(): Promise<Semaphore> {
    for (const name of await listFolder(this.dir).catch(() => [])) {
      const holder = await readStored<{ stepDir: string }>(join(this.dir, name)).catch(() => undefined);
      if (holder) this.holders.set(holder.stepDir, 'detached');
    }
    return this;
  }

  async acquire(request: SlotRequest, patienceMs: () => Promise<number>): Promise<void> {
    const { stepDir } = request;
    if ((await jobsOf(stepDir)).length > 0) this.holders.set(stepDir, 'attached');
    else await this.waitForTurn(request, patienceMs);
    await writeJson(this.fileOf(stepDir), { format: 1, stepDir }, { fsync: false }).catch(() => {});
  }

  /** The slot is freed only once the job has ended, since a step may fail while its suite runs on. */
  async release(stepDir: string): Promise<void> {
    if (this.holders.has(stepDir)) this.holders.set(stepDir, 'detached');
    await this.dropEnded();
  }

  private async waitForTurn(request: SlotRequest, patienceMs: () => Promise<number>): Promise<void> {
    const { holders, waiters } = this;
    const { stepDir, slots, note, signal } = request;
    waiters.push(request);
    try {
      for (let polls = 0; ; polls++) {
        const isLooking = waiters[0] === request && polls % POLLS_PER_LOOK_AT_JOBS === 0;
        if (isLooking) await this.dropEnded();
        const isHung = isLooking && holders.size >= slots && (await this.allRunLongerThan(await patienceMs()));
        signal?.throwIfAborted();
        const hasRoom = holders.size + waiters.indexOf(request) < slots;
        if (!hasRoom && isHung) await note(GOING_AHEAD);
        if (hasRoom || isHung) return void holders.set(stepDir, 'attached');
        if (polls === 0) await note(WAITING);
        await sleep(POLL_MS);
      }
    } finally {
      waiters.splice(waiters.indexOf(request), 1);
    }
  }

  private async dropEnded(): Promise<void> {
    const isDetached = (stepDir: string): boolean => this.holders.get(stepDir) === 'detached';
    for (const stepDir of [...this.holders.keys()].filter(isDetached)) {
      if ((await jobsOf(stepDir)).length > 0 || !isDetached(stepDir)) continue;
      this.holders.delete(stepDir);
      await rm(this.fileOf(stepDir), { force: true }).catch(() => {});
    }
  }

  /** Every holder must be overdue, so that after one waiter has gone ahead, the next waits for a whole period again. */
  private async allRunLongerThan(ms: number): Promise<boolean> {
    const jobs = await Promise.all([...this.holders.keys()].map(jobsOf));
    return jobs.every((running) => running.some((job) => readProgress(job).activeMs >= ms));
  }

  private fileOf(stepDir: string): string {
    return join(this.dir, `${shortDigest(stepDir)}.json`);
  }
}
