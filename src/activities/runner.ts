import { UserError, isDiskFull, messageOf } from '../core/errors.js';
import type { Outcome } from '../core/run/events.js';
import type { Step } from '../core/run/state.js';
import { clip } from '../core/text.js';
import { stayAwake } from '../host/awake.js';
import { stopJobsUnder } from '../host/jobs/index.js';
import { writeLive } from '../host/runs/record.js';
import { stepDir } from '../host/runs/store.js';
import { Interrupted } from '../host/step.js';
import { openDesk, type Progress, type World } from './desk.js';
import type { Run } from './run.js';
import { doStep } from './steps/index.js';

const TICK_MS = 1000;
const AWAKE_MS = 30_000;
const MAX_ERRORS = 4;
/** Longer than the wait between two attempts: a step that keeps failing must look quiet, so that `status` asks why. */
const QUIET_AFTER_FAILURE_MS = 8000;

/** Does a run's steps: each once, however many attempts of its activity ask for it. */
export class StepRunner {
  private readonly run: Run;
  private readonly world: World;
  private readonly running = new Map<unknown, Promise<void>>();
  private readonly errors = new Map<number, number>();
  /** Steps that run side by side share one live file, so each writes the warnings of all. */
  private readonly underWay = new Set<Progress>();
  private failed: { step: number; at: number } | undefined;

  constructor(run: Run, world: World) {
    this.run = run;
    this.world = world;
  }

  do(id: unknown): Promise<void> {
    const work = this.running.get(id) ?? this.doIfDue(id).finally(() => this.running.delete(id));
    this.running.set(id, work);
    return work;
  }

  private async doIfDue(id: unknown): Promise<void> {
    await this.run.advance();
    const step = this.run.state.steps.find((due) => due.id === id);
    if (!step) return;

    const progress: Progress = { jobMs: new Map() };
    this.underWay.add(progress);
    const stop = new AbortController();
    const ticker = setInterval(() => this.tick(step, progress, stop), TICK_MS);
    this.tick(step, progress, stop);
    try {
      const outcome = await openDesk(this.world, this.run, step, progress, stop.signal)
        .then((desk) => doStep(desk, step))
        .catch((error: unknown) => this.outcomeOf(error, step));
      // A step that is entered again finds its jobs again, and counts them then.
      const willReturn = outcome.type === 'interrupted' || outcome.type === 'broke';
      const activeMs = willReturn ? 0 : [...progress.jobMs.values()].reduce((sum, ms) => sum + ms, 0);
      await this.run.advance({ ...outcome, step: step.id, activeMs, timed: willReturn ? [] : progress.timed });
    } catch (error) {
      this.failed = { step: step.id, at: Date.now() };
      throw error;
    } finally {
      clearInterval(ticker);
      this.underWay.delete(progress);
    }
  }

  private tick(step: Step, { action, activeMs }: Progress, stop: AbortController): void {
    if (this.run.isStopped(step)) stop.abort(new Interrupted());
    stayAwake(this.run.dir, AWAKE_MS);
    if (this.failed?.step === step.id && Date.now() - this.failed.at < QUIET_AFTER_FAILURE_MS) return;
    const all = [...this.underWay].flatMap((one) => one.warnings ?? []);
    const warnings = all.length > 0 ? all : undefined;
    // Only for show: a full disk is reported by the step itself.
    writeLive(this.run.state.where.record, { step: step.id, action, activeMs, warnings }).catch(() => {});
  }

  /** What is thrown on from here is retried by Temporal, and shown by `status` meanwhile. */
  private async outcomeOf(error: unknown, step: Step): Promise<Outcome> {
    if (error instanceof Interrupted) return { type: 'interrupted' };
    if (isDiskFull(error))
      throw new Error(`The disk is full. The run goes on once there is room. ${messageOf(error)}`, { cause: error });
    const errors = (this.errors.get(step.id) ?? 0) + 1;
    this.errors.set(step.id, errors);
    if (errors < MAX_ERRORS && !(error instanceof UserError)) throw error;

    this.errors.delete(step.id);
    await stopJobsUnder(stepDir(this.run.dir, step.id));
    return { type: 'broke', code: 'broken', message: clip(messageOf(error), 2000) };
  }
}
