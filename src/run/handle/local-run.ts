import { UserError } from '../../platform/errors.js';
import { readStop, removeStop, saveStop } from '../folder/stop-file.js';
import { stepDir } from '../folder/store.js';
import type { RunState } from '../state/state.js';
import { holdOf, mayBeStopped } from '../state/status.js';
import { describeRun } from '../view/describe.js';
import { memoOf, type RunMemo } from '../view/memo.js';
import { statusJson } from '../view/status-json.js';
import { refuseRecordOnly } from './control.js';
import { Link } from './engine-connection.js';
import type { Handle, Message, Stop } from './handle.js';
import type { LocatedRun } from './locate.js';
import type { Reopening, Resumption } from './remote-requests.js';
import { handOver, readLatest, send, waitForState } from './requests.js';
import { shellEnv } from './shell.js';

export class LocalRun implements Handle {
  readonly name: string;
  state: RunState;
  private readonly link: Link;

  constructor(private readonly run: LocatedRun) {
    refuseRecordOnly(run);
    this.state = run.state;
    this.name = run.state.id;
    this.link = new Link(run.home);
  }

  get summary(): RunMemo {
    return memoOf(this.state);
  }

  async send(request: Message): Promise<void> {
    this.state = await send(this.link, this.state, request, request.type === 'approve' ? shellEnv() : undefined);
  }

  async stop(how: Stop): Promise<void> {
    const { link, state } = this;
    this.state = await (how === 'pause' ? send(link, state, { type: 'pause', now: false }) : stopNow(link, state, how));
  }

  async resume(options: Resumption): Promise<boolean> {
    const admission = this.state.hold && (await (await import('../start/resume.js')).admitResume(this.run, options));
    // A run with no hold only needs its engine, which may be down after a reboot.
    this.state = await (admission ? admission.begin(this.link) : handOver(this.link, this.state));
    return admission !== null;
  }

  async reopen(reopening: Reopening): Promise<void> {
    this.state = await (await import('../start/resume.js')).reopenRun(this.link, this.run, reopening);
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
  const { stopJobsUnder } = await import('../../platform/jobs/index.js');
  const { dir } = state.where;
  await saveStop(dir, stop);
  // The state is read only after the file is written, since the worker starts no job without looking for that file.
  const { steps } = await readLatest(state);
  await Promise.all(steps.filter(mayBeStopped).map(({ id }) => stopJobsUnder(stepDir(dir, id))));
  const isCancelled = (await readStop(dir)) === 'cancel' || stop === 'cancel';
  try {
    await send(link, state, isCancelled ? { type: 'cancel' } : { type: 'pause', now: true });
  } catch (cause) {
    if (!(await readLatest(state)).completed)
      throw new UserError(`Its jobs are stopped, but the engine could not be reached: ${(cause as Error).message}`, {
        next: `The request is kept. \`storyrun wait ${state.id}\` hands it over once the engine is back.`,
        cause,
      });
  }
  await removeStop(dir);
  return waitForState(state, (now) => now.completed || holdOf(now) !== null);
}
