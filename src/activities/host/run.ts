// A run on this machine. It saves each state that the workflow reaches, and stops the jobs that the state forbids.
import { join } from 'node:path';
import { ApplicationFailure } from '@temporalio/activity';
import { Mutex } from 'async-mutex';
import { next } from '../../flows/index.js';
import { startFollower } from '../../follow/start.js';
import { queuePullRequest, startPullRequest } from '../../forge/deliver.js';
import { isFollowed } from '../../forge/following.js';
import { sendNotice } from '../../notifications/deliver.js';
import { noticeOf, type Notice } from '../../notifications/notice.js';
import { unlessDamaged } from '../../platform/files/stored.js';
import { startJob, stopJob, stopJobsUnder } from '../../platform/jobs/index.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import { Interrupted } from '../../platform/jobs/step.js';
import { stayAwake } from '../../platform/processes/awake.js';
import { Mask, NEVER_MASKED } from '../../platform/secrets/mask.js';
import type { Lease } from '../../pool/worker/lease.js';
import { memoWithRecentEvents } from '../../pool/worker/memo.js';
import type { Plan } from '../../project/plan/plan.js';
import { EventLog } from '../../reporting/log/event-log.js';
import { narrate } from '../../reporting/log/narrate.js';
import { atPresentLocation } from '../../run/folder/project-location.js';
import { mirrorState } from '../../run/folder/record.js';
import { secretsOf } from '../../run/folder/secrets.js';
import { readStop, removeStop } from '../../run/folder/stop-file.js';
import * as store from '../../run/folder/store.js';
import { readTurnStart } from '../../run/folder/turn-files.js';
import { FAILURES, type Calls } from '../../run/protocol.js';
import type { StepEvent } from '../../run/state/events.js';
import type { RunState } from '../../run/state/state.js';
import { hasEnded, mayBeStopped } from '../../run/state/status.js';
import type { Step } from '../../run/state/steps.js';
import type { RunMemo } from '../../run/view/memo.js';
import { statusJsonOf } from '../../run/view/status-json.js';
import type { Deps } from './deps.js';

/** The machine is kept awake through a pause that ends within the night, but not through a longer one. */
const LONGEST_PAUSE_AWAKE_MS = 6 * 3600_000;
const BETWEEN_STEPS_MS = 15_000;

export const outdated = (): ApplicationFailure =>
  ApplicationFailure.nonRetryable('The workflow has been reset, or its snapshot is ahead of it.', FAILURES.outdated);

/** The one writer of a run's snapshot. A home has one worker, so a lock in memory is enough. */
export class Run {
  readonly eventLog: EventLog;
  /** The steps that this worker is doing, by id. */
  readonly running = new Map<number, Promise<{ event: StepEvent; isNew: boolean }>>();
  private latest: RunState | undefined;
  private lease: Lease | undefined;
  private readonly lock = new Mutex();
  private readonly pushing = new Mutex();
  private masking: { digest: string; mask: Mask } | undefined;
  private frozen: { digest: string; plan: Plan } | undefined;

  constructor(
    readonly dir: string,
    private readonly deps: Deps,
  ) {
    this.eventLog = new EventLog(
      () => this.state,
      () => this.masking?.mask,
    );
  }

  /** The last state that the workflow sent. It says which jobs to stop and where to write, never what to do next. */
  get state(): RunState {
    if (!this.latest) throw ApplicationFailure.nonRetryable('The run has no snapshot.', FAILURES.noSuchRun);
    return this.latest;
  }

  /** `known` is the workflow's state, which stands in for a snapshot that is lost. */
  async open(known: RunState | undefined): Promise<void> {
    if (this.latest && known?.nonce === this.latest.nonce) return;
    const stored = await (known ? unlessDamaged(store.readCheckedState(this.dir)) : store.readCheckedState(this.dir));
    if (stored?.nonce !== this.latest?.nonce || !known) this.latest = stored ?? this.latest;
    this.latest ??= known && atPresentLocation(known);
    this.masking = undefined;
    this.lease ??= this.latest?.pool && this.deps.pool.leaseOf(this.dir);
  }

  hasSteps(): boolean {
    return this.running.size > 0 || Boolean(this.latest?.steps.length);
  }

  /** The snapshot never goes back, as it would after an older database has been restored. */
  refuseOutdated({ nonce, revision }: RunState): void {
    if (this.state.nonce !== nonce || this.state.revision > revision) throw outdated();
  }

  async plan(digest: string = this.state.plan): Promise<Plan> {
    if (this.frozen?.digest !== digest) this.frozen = { digest, plan: await store.readPlan(this.dir, digest) };
    return this.frozen.plan;
  }

  /** Returns a mask for the secrets in the run's environment. */
  async mask(digest: string = this.state.plan, known?: Plan): Promise<Mask> {
    if (this.masking?.digest === digest) return this.masking.mask;
    // With a damaged environment no step can start, but the run has to be able to say so, and to be cancelled.
    const [{ config }, env = {}] = await Promise.all([
      known ?? this.plan(digest),
      unlessDamaged(store.readEnv(this.dir)),
    ]);
    this.masking = { digest, mask: new Mask(await secretsOf(this.state.where.root, config, env)) };
    return this.masking.mask;
  }

  maskIfKnown(): Promise<Mask> {
    return this.mask().catch(() => new Mask([]));
  }

  /** Text is masked before the workflow has it, so nothing that is made from the state has to be. */
  async masked<T>(event: T, digest?: string): Promise<T> {
    return (await this.mask(digest)).value(event, NEVER_MASKED);
  }

  async takeUpEnv(request: string): Promise<void> {
    await store.takeUpRequestEnv(this.dir, request);
    this.masking = undefined;
  }

  save({ state, plan, before, event }: Calls['saveSnapshot'][0]): Promise<void> {
    return this.lock.runExclusive(async () => {
      this.refuseOutdated(state);
      await this.checkLease();
      const after = atPresentLocation(state);
      if (before && event) {
        await this.mask(after.plan, plan);
        const transition = { before: atPresentLocation(before), event, after, plan };
        // The log is written first, so that whoever sees the new state finds its lines there.
        await this.eventLog.transition(transition, narrate(transition.before, event, after, plan));
        await queuePullRequest(transition);
      }
      await this.write(after);
      const request = after.requests.at(-1);
      if (request) await store.dropRequestEnv(this.dir, request);
    });
  }

  /** Replaces the snapshot with what `change` makes of it, once no step runs. */
  async replace(change: (latest: RunState) => Promise<RunState>): Promise<void> {
    await this.lock.runExclusive(async () => {
      this.latest = { ...this.state, hold: { status: 'paused', code: 'paused', message: '', urgent: true } };
      await stopJobsUnder(join(this.dir, 'steps'));
    });
    await Promise.allSettled(this.running.values());
    const state = await change(this.state);
    await this.lock.runExclusive(() => this.write(state));
  }

  /** Sends a notice, once for each key, with the run's status added. It neither fails nor waits for the sending. */
  async notify(notice: Notice): Promise<void> {
    const { state, deps } = this;
    const [plan, env] = await Promise.all([this.plan(), store.readEnv(this.dir)]).catch(() => []);
    // A run with no environment has ended, and its notice was stored before that.
    if (!plan || !env || Object.keys(env).length === 0) return;
    const data = statusJsonOf(state, deps.uiUrlOf?.(state.workflowId) ?? null);
    const { root, record } = state.where;
    await sendNotice(deps, { ...notice, data }, { config: plan.config, env, root, record, runDir: this.dir });
  }

  isStopped(step: Step): boolean {
    const code = this.state.hold?.code;
    return (code === 'paused' || code === 'cancelled') && mayBeStopped(step);
  }

  /**
   * Holds the lock, so that no job starts just after the run's jobs were stopped. `heard` is how many of the person's
   * messages a turn's prompt holds.
   */
  startJob(step: Step, dir: string, spec: JobSpec, heard: number = Infinity): Promise<void> {
    return this.lock.runExclusive(async () => {
      await this.checkLease();
      if (this.isStopped(step) || heard < this.state.messages.length) throw new Interrupted();
      const stop = mayBeStopped(step) && (await readStop(this.dir));
      if (!stop) return startJob(dir, { ...spec, secrets: (await this.mask()).secrets });
      await this.deps.client.workflow.getHandle(this.state.workflowId).signal(stop);
      await removeStop(this.dir);
      throw new Interrupted();
    });
  }

  /** Throws once a run of the pool has gone to another host. */
  async checkLease(): Promise<void> {
    await this.lease?.check();
  }

  pushCheckpoint(): Promise<RunMemo> {
    return this.pushing.runExclusive(async () => {
      const { state } = this;
      await this.lease?.keep(state);
      return memoWithRecentEvents(state, await this.plan());
    });
  }

  /** In the pool a branch counts as moved only once it is pushed, together with the state that says so. */
  async pushBranch(event: StepEvent): Promise<StepEvent> {
    const { lease } = this;
    // These steps only observe that someone else has moved the branch.
    if (!lease || ['prepared', 'moved', 'moved-back'].includes(event.type)) return event;
    const [before, plan] = [this.state, await this.plan()];
    const after = next(before, { ...event, at: Date.now() }, plan);
    if (after.published === before.published) return event;
    const message = await this.pushing.runExclusive(() => lease.keep(after, before));
    return message ? { type: 'broke', code: 'broken', message, step: event.step, activeMs: 0 } : event;
  }

  private async write(state: RunState): Promise<void> {
    await store.saveState(state);
    this.latest = state;
    await this.enforce();
    await mirrorState(state);
  }

  /**
   * Stops jobs and sends notices as the state requires. It goes by the state alone, so a crash cannot make it miss any.
   */
  private async enforce(): Promise<void> {
    const { steps, hold, messages } = this.state;
    for (const step of steps.filter(mayBeStopped)) {
      const opening = step.kind === 'turn' ? await unlessDamaged(readTurnStart(this.dir, step.id)) : undefined;
      if (hold?.urgent) await stopJobsUnder(store.stepDir(this.dir, step.id));
      else if (opening && opening.heard < messages.length) await stopJob(store.turnJobDir(this.dir, step.id));
    }
    await (await this.deps.queues.of(this.state)).note(this.state);
    this.deps.pool.workerSlots.note(this.state);
    const notice = noticeOf(this.state);
    if (notice) await this.notify(notice);
    if (hasEnded(this.state)) await store.forgetEnv(this.dir);
    if (this.state.completed) await startPullRequest(this.deps, this.state);
    if (this.state.steps.length === 0 && isFollowed(this.dir))
      startFollower(this.deps, this.state.workflowId).catch(() => {});
    const pause = Math.max((hold?.until ?? 0) - Date.now(), 0);
    stayAwake(this.dir, (pause < LONGEST_PAUSE_AWAKE_MS ? pause : 0) + BETWEEN_STEPS_MS);
  }
}
