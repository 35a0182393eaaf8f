// The one way from a command to a run, whether it is on this machine or on another.
import { UserError } from '../../core/errors.js';
import type { Resumption } from '../../core/pool/letter.js';
import type { Request } from '../../core/run/events.js';
import { refuse } from '../../core/run/refusals.js';
import type { RunState } from '../../core/run/state.js';
import { holdOf, mayBeStopped } from '../../core/run/status.js';
import { postOf, type Posted } from '../../core/run/summary.js';
import { readStop, removeStop, saveStop } from '../../host/runs/stop-file.js';
import { stepDir } from '../../host/runs/store.js';
import { farRunToControl } from '../far/find.js';
import { print, printJson } from '../output.js';
import { refuseRecordOnly, type ControlOptions } from './control.js';
import { describeRun } from './describe.js';
import { Link } from './link.js';
import { locateRun, type LocatedRun } from './locate.js';
import { handOver, look, lookUntil, send } from './requests.js';
import { shellEnv } from './shell.js';
import { statusJson } from './status-json.js';

export type Stop = 'pause' | 'pause-now' | 'cancel';
export type Message = Extract<Request, { type: 'steer' | 'approve' }>;

/** Each request returns once `summary` reflects it, or throws its refusal. */
export interface Handle {
  /** What a command on this machine calls the run. */
  readonly name: string;
  readonly summary: Posted;
  /** Undefined if only the run's workflow has it. */
  readonly state: RunState | undefined;
  send(request: Message): Promise<void>;
  stop(how: Stop, force?: boolean): Promise<void>;
  /** False if it was under way already. */
  resume(options: Resumption): Promise<boolean>;
  reopen(note: string): Promise<void>;
  json(): object;
  describe(): string;
  close(): Promise<void>;
}

/** Checks the request, and has `work` make it. That gives what to say; by default, where the run stands. */
export async function control(
  id: string,
  request: Parameters<typeof refuse>[1],
  { json }: ControlOptions,
  work: (run: Handle) => Promise<string | void>,
): Promise<void> {
  const run: Handle = (await farRunToControl(id)) ?? new LocalRun(await locateRun(id));
  try {
    if (run.state) refuse(run.state, request);
    const text = await work(run);
    if (json) printJson(run.json());
    else print(text ?? run.describe());
  } finally {
    await run.close();
  }
}

class LocalRun implements Handle {
  readonly name: string;
  state: RunState;
  private readonly link: Link;

  constructor(private readonly run: LocatedRun) {
    refuseRecordOnly(run);
    this.state = run.state;
    this.name = run.state.id;
    this.link = new Link(run.home);
  }

  get summary(): Posted {
    return postOf(this.state);
  }

  async send(request: Message): Promise<void> {
    this.state = await send(this.link, this.state, request, request.type === 'approve' ? shellEnv() : undefined);
  }

  async stop(how: Stop): Promise<void> {
    const { link, state } = this;
    this.state = await (how === 'pause' ? send(link, state, { type: 'pause', now: false }) : stopNow(link, state, how));
  }

  async resume(options: Resumption): Promise<boolean> {
    const admission = this.state.hold && (await (await import('./resume.js')).admitResume(this.run, options));
    // With no hold, the engine may be down, as after a reboot.
    this.state = await (admission ? admission.begin(this.link) : handOver(this.link, this.state));
    return admission !== null;
  }

  async reopen(note: string): Promise<void> {
    this.state = await (await import('./resume.js')).reopenRun(this.link, this.run, note);
  }

  json(): object {
    return statusJson(this.state, this.link.engine());
  }

  describe(): string {
    return describeRun(this.state);
  }

  close(): Promise<void> {
    return this.link.close();
  }
}

/** Stops the jobs from here too, so that they go at once even when the worker is dead. */
async function stopNow(link: Link, state: RunState, stop: 'pause-now' | 'cancel'): Promise<RunState> {
  const { stopJobsUnder } = await import('../../host/jobs/index.js');
  const { dir } = state.where;
  await saveStop(dir, stop);
  // Read after that: the worker starts no job without looking for the file.
  const { steps } = await look(state);
  await Promise.all(steps.filter(mayBeStopped).map(({ id }) => stopJobsUnder(stepDir(dir, id))));
  const isCancelled = (await readStop(dir)) === 'cancel' || stop === 'cancel';
  try {
    await send(link, state, isCancelled ? { type: 'cancel' } : { type: 'pause', now: true });
  } catch (cause) {
    if (!(await look(state)).completed)
      throw new UserError(`Its jobs are stopped, but the engine could not be reached: ${(cause as Error).message}`, {
        next: `The request is kept. \`storyrun wait ${state.id}\` hands it over once the engine is back.`,
        cause,
      });
  }
  await removeStop(dir);
  return lookUntil(state, (now) => now.completed || holdOf(now) !== null);
}
