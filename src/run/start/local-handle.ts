import { UserError } from '../../platform/errors.js';
import { readStop, removeStop, saveStop } from '../folder/stop-file.js';
import { stepDir } from '../folder/store.js';
import { refuseRecordOnly } from '../handle/control.js';
import type { Handle, Message, Stop } from '../handle/handle.js';
import { Link } from '../handle/link.js';
import type { LocatedRun } from '../handle/locate.js';
import type { Resumption } from '../handle/remote-requests.js';
import { handOver, look, lookUntil, send } from '../handle/requests.js';
import { shellEnv } from '../handle/shell.js';
import type { RunState } from '../state/state.js';
import { holdOf, mayBeStopped } from '../state/status.js';
import { describeRun } from '../view/describe.js';
import { statusJson } from '../view/status-json-link.js';
import { postOf, type Posted } from '../view/summary.js';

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
    const admission = this.state.hold && (await (await import('../start/resume.js')).admitResume(this.run, options));
    // With no hold, the engine may be down, as after a reboot.
    this.state = await (admission ? admission.begin(this.link) : handOver(this.link, this.state));
    return admission !== null;
  }

  async reopen(note: string): Promise<void> {
    this.state = await (await import('../start/resume.js')).reopenRun(this.link, this.run, note);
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
