import { join } from 'node:path';
import { writeJson } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import { Interrupted } from '../../platform/jobs/step.js';
import { stayAwake } from '../../platform/processes/awake.js';
import { oneLine } from '../../platform/text.js';
import { atPresentLocation } from '../../run/folder/project-location.js';
import { writeLive, type Live } from '../../run/folder/record.js';
import { stepDir } from '../../run/folder/store.js';
import type { StepInput } from '../../run/protocol.js';
import type { Outcome, StepEvent } from '../../run/state/events.js';
import type { Step } from '../../run/state/steps.js';
import type { Progress } from '../../run/steps/context.js';
import { doStep } from '../steps.js';
import type { Deps } from './deps.js';
import { openStep } from './open-step.js';
import { outdated, type Run } from './run.js';

const TICK_MS = 1000;
const AWAKE_MS = 30_000;
/**
 * This is longer than the wait between two attempts: a step that keeps failing must look idle, so that `status` asks
 * why.
 */
const QUIET_AFTER_FAILURE_MS = 40_000;

/** After these outcomes the step runs again under the same id, and finds what it had done. */
const willReturn = ({ type }: Outcome): boolean => type === 'interrupted' || type === 'broke' || type === 'held-back';

const outcomeFile = (runDir: string, step: number): string => join(stepDir(runDir, step), 'outcome.json');

export const outcomeOnFile = async (runDir: string, step: number): Promise<StepEvent | undefined> =>
  (await readStored<{ event: StepEvent }>(outcomeFile(runDir, step)).catch(() => undefined))?.event;

/** Does a run's steps: each once, however many attempts of its activity ask for it. */
export class StepRunner {
  /** Steps that run side by side share one live file, so each writes what all have to show. */
  private readonly underWay = new Map<Step, Progress>();
  private failed: { step: number; at: number } | undefined;

  constructor(
    readonly run: Run,
    private readonly deps: Deps,
  ) {}

  /** `isNew` is false for an outcome that was on file. */
  do(input: StepInput): Promise<{ event: StepEvent; isNew: boolean }> {
    const { id } = input.step;
    const work = this.run.running.get(id) ?? this.findOrDo(input).finally(() => this.run.running.delete(id));
    this.run.running.set(id, work);
    return work;
  }

  private async findOrDo({ state, step }: StepInput): Promise<{ event: StepEvent; isNew: boolean }> {
    const { run } = this;
    if (run.state.nonce !== state.nonce) throw outdated();
    // Temporal drops a result that it cannot deliver in ten seconds, and then asks again.
    const kept = await outcomeOnFile(run.dir, step.id);
    if (kept) return { event: kept, isNew: false };
    if (run.state.revision > state.revision && !run.state.steps.some(({ id }) => id === step.id)) throw outdated();

    const event = await this.deps.pool.workerSlots.during(run, () => this.work({ state, step }));
    if (!willReturn(event)) await writeJson(outcomeFile(run.dir, step.id), { format: 1, event }, { mode: 0o600 });
    return { event, isNew: true };
  }

  private async work({ state, step }: StepInput): Promise<StepEvent> {
    const { run } = this;
    await run.checkLease();
    const progress: Progress = { jobMs: new Map() };
    this.underWay.set(step, progress);
    const stop = new AbortController();
    const ticker = setInterval(() => this.tick(step, stop), TICK_MS);
    this.tick(step, stop);
    try {
      const outcome = await openStep(this.deps, run, { state: atPresentLocation(state), step }, progress, stop.signal)
        .then((context) => doStep(context, step))
        .catch((error: unknown): Outcome | Promise<never> =>
          error instanceof Interrupted ? { type: 'interrupted' } : Promise.reject(error),
        );
      // A step that is entered again finds its jobs again, and counts them then.
      const activeMs = willReturn(outcome) ? 0 : [...progress.jobMs.values()].reduce((sum, ms) => sum + ms, 0);
      const timed = willReturn(outcome) ? [] : progress.timed;
      return await run.pushBranch(await run.masked({ ...outcome, step: step.id, activeMs, timed }));
    } catch (error) {
      this.failed = { step: step.id, at: Date.now() };
      throw error;
    } finally {
      clearInterval(ticker);
      this.underWay.delete(step);
    }
  }

  private tick(step: Step, stop: AbortController): void {
    if (this.run.isStopped(step)) stop.abort(new Interrupted());
    stayAwake(this.run.dir, AWAKE_MS);
    if (this.failed?.step === step.id && Date.now() - this.failed.at < QUIET_AFTER_FAILURE_MS) return;
    // The file is only for display, and the step itself reports a full disk.
    writeLive(this.run.state.where.record, { step: step.id, ...progressOfAll(this.underWay) }).catch(() => {});
  }
}

function progressOfAll(underWay: Map<Step, Progress>): Pick<Live, 'action' | 'activeMs' | 'warnings'> {
  const actions = [...underWay]
    .sort(([a], [b]) => a.id - b.id)
    .flatMap(([step, { action }]) =>
      action
        ? underWay.size > 1
          ? `${'stage' in step ? step.stage : step.kind}: ${oneLine(action, 60)}`
          : action
        : [],
    );
  const times = [...underWay.values()].flatMap(({ activeMs }) => activeMs ?? []);
  const warnings = [...underWay.values()].flatMap((one) => one.warnings ?? []);
  return {
    action: actions.join(' · ') || undefined,
    activeMs: times.length > 0 ? Math.max(...times) : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
