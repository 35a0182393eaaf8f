import { Mutex } from 'async-mutex';
import { Mask } from '../core/mask.js';
import { noticeOf, type Notice } from '../core/notices.js';
import type { Plan } from '../core/plan.js';
import type { Nudge, Request, RunEvent, StepEvent } from '../core/run/events.js';
import { narrate } from '../core/run/narrate.js';
import { next } from '../core/run/next.js';
import type { RunState, Step } from '../core/run/state.js';
import { mayBeStopped, statusOf } from '../core/run/status.js';
import { startJob, stopJob, stopJobsUnder } from '../host/jobs/index.js';
import type { JobSpec } from '../host/jobs/job.js';
import { mirrorState } from '../host/runs/record.js';
import { secretsOf } from '../host/runs/secrets.js';
import { statusJsonOf } from '../host/runs/status-json.js';
import * as store from '../host/runs/store.js';
import { Interrupted } from '../host/step.js';
import { stayAwake } from '../host/awake.js';
import { unlessDamaged } from '../host/stored.js';
import { Chronicle } from './chronicle.js';
import type { World } from './desk.js';
import { lookBack } from './look-back.js';
import { sendNotice } from './notices.js';
import { orderPullRequest, pokePullRequest } from './pull-request.js';
import { readOpening } from './steps/turn-files.js';

/** A pause within the night is worth staying awake for; a week's is not. */
const LONGEST_PAUSE_AWAKE_MS = 6 * 3600_000;
const BETWEEN_STEPS_MS = 15_000;
/** An event's fields that are acted on, not read. */
const NEVER_MASKED =
  /^(type|kind|code|status|gate|stage|request|plan|tree|commit|base|tip|branch|conversation|paths?|files?|log)$/;

/** Keeps a run's state beyond this machine. Each call throws once the run has gone to another host. */
export interface Keeper {
  check(): Promise<void>;
  /**
   * With `before`, the branch has moved since that state, and goes out together with this one or not at all. Returns why
   * the branch is refused, if trying again is of no use.
   */
  keep(state: RunState, before?: RunState): Promise<string | void>;
}

/** The one writer of a run's state. A home has one worker, so a lock in memory is enough. */
export class Run {
  readonly chronicle: Chronicle;
  readonly dir: string;
  state: RunState;
  private readonly world: World;
  private readonly keeper: Keeper | undefined;
  private readonly lock = new Mutex();
  private masking: { digest: string; mask: Mask } | undefined;
  private frozen: { digest: string; plan: Plan } | undefined;

  constructor(dir: string, state: RunState, world: World) {
    this.world = world;
    this.keeper = state.pool && world.pool.leaseOf(dir);
    this.dir = dir;
    this.state = state;
    this.chronicle = new Chronicle(
      () => this.state,
      () => this.masking?.mask,
    );
  }

  async plan(digest: string = this.state.plan): Promise<Plan> {
    if (this.frozen?.digest !== digest) this.frozen = { digest, plan: await store.readPlan(this.dir, digest) };
    return this.frozen.plan;
  }

  /** For the secrets of the run's environment. */
  async mask(digest: string = this.state.plan): Promise<Mask> {
    if (this.masking?.digest === digest) return this.masking.mask;
    // With a damaged environment no step can start, but the run has to be able to say so, and to be cancelled.
    const [{ config }, env = {}] = await Promise.all([this.plan(digest), unlessDamaged(store.readEnv(this.dir))]);
    this.masking = { digest, mask: new Mask(await secretsOf(this.state.where.root, config, env)) };
    return this.masking.mask;
  }

  /** The person's requests come first, so that a job which they stopped is never taken for one that ended. */
  advance(...events: (Nudge | StepEvent | (Request & { letter: string }))[]): Promise<void> {
    return this.lock.runExclusive(async () => {
      await this.keeper?.check();
      this.state = (await store.readState(this.dir)) ?? this.state;
      await this.takeRequests();
      for (const event of events) await this.apply(event);
      if (events.length === 0) await this.apply();
      await this.enforce();
      await mirrorState(this.state);
      await this.keeper?.keep(this.state);
    });
  }

  /** Tells the person, once for each key, and adds the run's status. It neither fails nor waits for the sending. */
  async notify(notice: Notice): Promise<void> {
    const { state, world } = this;
    const [plan, env] = await Promise.all([this.plan(), store.readEnv(this.dir)]).catch(() => []);
    // With no environment the run has ended, and its notice was put on file before that.
    if (!plan || !env || Object.keys(env).length === 0) return;
    const data = statusJsonOf(state, world.uiUrlOf?.(state.workflowId) ?? null);
    const { root, record } = state.where;
    await sendNotice(world.home, { ...notice, data }, { config: plan.config, env, root, record, runDir: this.dir });
  }

  isStopped(step: Step): boolean {
    const code = this.state.hold?.code;
    return (code === 'paused' || code === 'cancelled') && mayBeStopped(step);
  }

  /** Under the lock, so that no job starts just after the run's jobs were stopped. `heard` is for a turn. */
  startJob(step: Step, dir: string, spec: JobSpec, heard: number = Infinity): Promise<void> {
    return this.lock.runExclusive(async () => {
      await this.keeper?.check();
      if (await this.takeRequests()) await this.enforce();
      if (this.isStopped(step) || heard < this.state.messages.length) throw new Interrupted();
      await startJob(dir, { ...spec, secrets: (await this.mask()).secrets });
    });
  }

  private async takeRequests(): Promise<boolean> {
    if (this.state.lastRequest) await store.dropRequest(this.dir, this.state.lastRequest);
    const names = await store.pendingRequests(this.dir);
    for (const name of names) {
      const letter = await unlessDamaged(store.readRequest(this.dir, name), ({ message }) =>
        this.chronicle.note(this.state.counter, `${message} Give that request again.`),
      );
      if (letter?.env) {
        await store.saveEnv(this.dir, letter.env);
        this.masking = undefined;
      }
      if (letter) await this.apply({ ...letter.request, request: name });
      await mirrorState(this.state);
      await store.dropRequest(this.dir, name);
    }
    return names.length > 0;
  }

  /** What the line rules is part of the same transition, so a run that need not wait is never seen to. */
  private async apply(happened?: Nudge | StepEvent | (Request & { request?: string; letter?: string })): Promise<void> {
    const at = Date.now();
    const before = this.state;
    const digest = happened && 'plan' in happened ? happened.plan : undefined;
    let event: RunEvent | undefined = happened && { ...(await this.mask(digest)).value(happened, NEVER_MASKED), at };
    if (event?.type === 'start' && !before.usual) event.past = await lookBack(before, await this.plan());
    let after = event ? next(before, event, await this.plan(digest)) : before;
    const ruling = await (await this.world.lines.of(after)).rule(after);
    if (ruling) after = next(after, { ...ruling, at }, await this.plan(after.plan));
    event ??= ruling && { ...ruling, at };
    if (after === before || !event) return;
    const plan = await this.plan(digest);
    // A branch counts as moved only once it is out. `prepared` merely finds it moved.
    const movesBranch = event.type !== 'prepared' && after.published !== before.published;
    const message = movesBranch && (await this.keeper?.keep(after, before));
    if (message && 'step' in event)
      return this.apply({ type: 'broke', code: 'broken', message, step: event.step, activeMs: 0 });
    // Told first: whoever sees the new state finds its lines in the log.
    await this.chronicle.transition({ before, event, after, plan }, narrate(before, event, after, plan));
    await orderPullRequest({ before, event, after, plan });
    await store.saveState(after);
    this.state = after;
  }

  /** Makes the machine agree with the state. It goes by the state alone, so a crash cannot make it miss anything. */
  private async enforce(): Promise<void> {
    const { steps, hold, messages } = this.state;
    for (const step of steps.filter(mayBeStopped)) {
      const opening = step.kind === 'turn' ? await readOpening(this.dir, step.id) : undefined;
      if (hold?.urgent) await stopJobsUnder(store.stepDir(this.dir, step.id));
      else if (opening && opening.heard < messages.length) await stopJob(store.turnJobDir(this.dir, step.id));
    }
    await (await this.world.lines.of(this.state)).note(this.state);
    const notice = noticeOf(this.state);
    if (notice) await this.notify(notice);
    if (['completed', 'cancelled'].includes(statusOf(this.state))) await store.forgetEnv(this.dir);
    if (this.state.completed) await pokePullRequest(this.world, this.state.workflowId);
    const pause = Math.max((hold?.until ?? 0) - Date.now(), 0);
    stayAwake(this.dir, (pause < LONGEST_PAUSE_AWAKE_MS ? pause : 0) + BETWEEN_STEPS_MS);
  }
}
