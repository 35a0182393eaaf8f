// A run as its workflow holds it. Every change of its state is made here, by the pure `next`.
import { CancellationScope, allHandlersFinished, condition, uuid4 } from '@temporalio/workflow';
import type { Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { FAILURES, asRefused, type AnyRequest, type Loaded, type StepInput } from '../run/protocol.js';
import type { StepEvent, UntimedEvent } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import type { Step } from '../run/state/steps.js';
import { Activities, failedAs } from './calls.js';
import { show } from './memo.js';
import { check, refusal, unsigned } from './refusals.js';
import { hasEnded, holdOf, mayBeStopped, next } from './rules.js';

const SHORTEST_TIMER_MS = 250;

/** A kind of step, or the turns of the stages that fit. */
type Wanted = Step['kind'] | ((stage: Stage) => boolean);

/** A stage's activity also does its reruns, which are steps of their own. */
const isSameWork = (one: Step, other: Step): boolean =>
  one.kind === 'turn' && other.kind === 'turn'
    ? one.stage === other.stage && one.task === other.task
    : one.id === other.id;

export class Run {
  /** Undefined until the snapshot has been read. */
  loaded: Loaded | undefined;
  state!: RunState;
  plan!: Plan;
  /** The workflow is ending, and takes no more requests. */
  isClosing = false;
  readonly activities = new Activities();
  /** The steps under way, by the ticket of their call. */
  private readonly running = new Map<string, { step: Step; scope: CancellationScope }>();
  private changes: Promise<unknown> = Promise.resolve();
  private unfinished = 0;
  private failure: unknown;
  private stepsDone = 0;
  private roundBeganAt = -1;

  constructor(private readonly historyIsLong: () => boolean) {
    this.inBackground(this.inOrder(() => this.load()));
  }

  /** Waits while the run is on hold. False when it has ended, or when the workflow should continue as new. */
  async hasWork(): Promise<boolean> {
    for (let isFresh = this.roundBeganAt < 0; ; isFresh = false) {
      await this.settled();
      if (hasEnded(this.state) || (!isFresh && this.historyIsLong())) return false;
      if (this.state.steps.length > 0) break;
      await this.waitOnHold();
      this.roundBeganAt = -1;
    }
    if (this.roundBeganAt === this.stepsDone)
      throw new Error(`The workflow has no line for the step ${this.state.steps[0]?.kind}.`);
    this.roundBeganAt = this.stepsDone;
    return true;
  }

  /** Does the steps of these kinds for as long as one is due. Those that are due together run side by side. */
  async do(...wanted: Wanted[]): Promise<void> {
    const fits = (step: Step, one: Wanted): boolean =>
      typeof one === 'string'
        ? step.kind === one
        : step.kind === 'turn' && this.plan.pipeline.stages.some((stage) => stage.name === step.stage && one(stage));
    const started = new Set<Step>();
    for (;;) {
      await this.settled();
      const { state } = this;
      for (const step of state.steps.filter((due) => wanted.some((one) => fits(due, one)))) {
        if ([...started].some((other) => isSameWork(step, other))) continue;
        started.add(step);
        void this.perform(step)
          .then(() => this.stepsDone++)
          .catch((error: unknown) => (this.failure ??= error))
          .finally(() => started.delete(step));
      }
      const count = started.size;
      if (count === 0) return;
      await condition(() => started.size < count || this.state !== state || Boolean(this.failure));
    }
  }

  /** With no event, it only asks the queue again and writes the snapshot. */
  apply(event?: UntimedEvent): Promise<void> {
    return this.inOrder(() => this.transition(event));
  }

  /** Applies a person's request, or throws its refusal. Gives the revision that reflects it. */
  request(id: string, request: AnyRequest, nonce?: string): Promise<number> {
    return this.inOrder(async () => {
      // It was made for an earlier run of this id.
      if (nonce && nonce !== this.state.nonce) throw unsigned();
      await this.take(id, request);
      return this.state.revision;
    });
  }

  isRunning(ticket: string): boolean {
    return this.running.has(ticket);
  }

  /** Records a turn that did not count, and gives the same activity the stage's next turn, if that is due now. */
  async rerun(ticket: string, event: StepEvent): Promise<StepInput | undefined> {
    const first = this.running.get(ticket)?.step;
    await this.apply(event);
    const step = first && this.state.steps.find((due) => isSameWork(due, first));
    return step && { state: this.state, step };
  }

  /** Tracks a change that nothing waits for. If it fails, the workflow fails. */
  inBackground(change: Promise<unknown>): void {
    this.unfinished++;
    void change.catch((error: unknown) => (this.failure ??= error)).finally(() => this.unfinished--);
  }

  /** Waits until every change that was asked for has been made, and is in the snapshot and the checkpoint. */
  async settled(): Promise<void> {
    await condition(() => Boolean(this.failure) || (this.unfinished === 0 && allHandlersFinished()));
    if (this.failure) throw this.failure;
  }

  /** A pause is a durable timer, which any change cuts short. */
  private async waitOnHold(): Promise<void> {
    const { state } = this;
    const hold = holdOf(state);
    const isOver = (): boolean => this.state !== state || Boolean(this.failure) || this.historyIsLong();
    if (!hold?.until) return condition(isOver);
    const summary = `Paused for ${hold.code}, until ${new Date(hold.until).toISOString()}`;
    if (!(await condition(isOver, Math.max(hold.until - Date.now(), SHORTEST_TIMER_MS), { summary })))
      await this.apply({ type: 'time-up' });
  }

  private async perform(step: Step): Promise<void> {
    const [ticket, scope] = [uuid4(), new CancellationScope()];
    this.running.set(ticket, { step, scope });
    const event = await scope
      .run(() => this.activities.step({ state: this.state, step }, ticket))
      .catch((error: unknown) => (failedAs(error, FAILURES.outdated) ? undefined : Promise.reject(error)))
      .finally(() => this.running.delete(ticket));
    // Without an outcome, writing the snapshot finds out whether the state is outdated.
    await this.apply(event);
  }

  private inOrder<T>(change: () => Promise<T>): Promise<T> {
    // Cancelling the workflow cancels the run, which still has jobs to stop and work to save.
    const done = this.changes.then(() =>
      this.failure ? Promise.reject(this.failure) : CancellationScope.nonCancellable(change),
    );
    this.changes = done.catch((error: unknown) =>
      failedAs(error, FAILURES.refused) ? undefined : (this.failure ??= error),
    );
    this.inBackground(this.changes);
    return done;
  }

  private async load(outdated?: RunState): Promise<void> {
    const loaded = await this.activities.call('loadRun', { state: outdated });
    const { state, plan, past, execution, requests } = (this.loaded = loaded);
    Object.assign(this, { state, plan });
    this.activities.execution = execution;
    await this.transition(past && { type: 'start', past });
    for (const { id, request } of requests)
      await this.take(id, request).catch(
        (error: unknown) => failedAs(error, FAILURES.refused) || Promise.reject(error),
      );
  }

  private async take(id: string, asked: AnyRequest): Promise<void> {
    if (this.state.requests.includes(id)) return;
    if (this.state.requests.includes(asRefused(id)))
      throw refusal('This request has been refused.', 'Give its command again.');
    try {
      await this.grant(id, asked);
    } catch (error) {
      // The refusal is recorded, since any client could copy the request from the history and send it again at a better
      // moment.
      if (failedAs(error, FAILURES.refused)) await this.transition({ type: 'refused', request: asRefused(id) });
      throw error;
    }
  }

  private async grant(id: string, asked: AnyRequest): Promise<void> {
    const read = () => this.activities.call('readRequest', { state: this.state, id, request: asked });
    check(this.state, asked);
    const { request, plan = this.plan } = await read().catch(async (error: unknown) => {
      if (!failedAs(error, FAILURES.outdated)) throw error;
      return this.load(this.state).then(read);
    });
    check(this.state, request, plan);
    await this.transition({ ...request, request: id }, plan);
  }

  private async transition(happened: UntimedEvent | undefined, plan: Plan = this.plan): Promise<void> {
    const [before, at] = [this.state, Date.now()];
    let event = happened && { ...happened, at };
    let state = event ? next(before, event, plan) : before;
    if (event && state === before) return;
    const isReplanned = event && 'plan' in event && event.plan === state.plan;
    const planNow = isReplanned ? plan : this.plan;
    try {
      // The queue's decision is part of the same change, so a run that need not wait is never shown as queued.
      const hold = holdOf(state);
      const mayWait = hold?.status === 'queued' || (hold?.until !== undefined && state.batch !== undefined);
      const { ruling } = (mayWait && (await this.activities.call('checkQueue', { state }))) || {};
      if (ruling) state = next(state, { ...ruling, at }, planNow);
      event ??= ruling && { ...ruling, at };
      await this.activities.call('saveSnapshot', { state, plan, ...(event && { before, event }) });
    } catch (error) {
      if (!failedAs(error, FAILURES.outdated)) throw error;
      await this.load(state);
      return happened && this.transition(happened, isReplanned ? plan : this.plan);
    }
    Object.assign(this, { state, plan: planNow });
    // The snapshot's writer has stopped their jobs. This reaches a step that waits for its next attempt.
    if (state.hold?.urgent && !before.hold?.urgent)
      for (const { step, scope } of this.running.values()) if (mayBeStopped(step)) scope.cancel();
    if (state.pool) this.inBackground(CancellationScope.nonCancellable(() => this.pushCheckpoint()));
    else show(state, this.loaded as Loaded);
  }

  /** This runs beside other changes, so that `cancel` still stops jobs while the remote is down. */
  private async pushCheckpoint(): Promise<void> {
    const { state } = this;
    try {
      const { posted } = await this.activities.call('pushCheckpoint', { state });
      // A request that came along with the workflow is about to change it, and a follower would stop at what it was.
      await this.changes;
      if (this.state.revision === state.revision) show(state, this.loaded as Loaded, posted);
    } catch (error) {
      if (!failedAs(error, FAILURES.outdated)) throw error;
      await this.apply();
    }
  }
}
