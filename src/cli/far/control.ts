import { UserError } from '../../core/errors.js';
import type { Resumption, Wish } from '../../core/pool/letter.js';
import { isPooled } from '../../core/pool/names.js';
import { isForSaving } from '../../core/run/summary.js';
import { Git } from '../../host/git/command.js';
import type { Home } from '../../host/home.js';
import { runDirOf, workflowIdOf } from '../../host/runs/store.js';
import { print, printJson, say } from '../output.js';
import { checkedMessage, type ControlOptions } from '../runs/control.js';
import type { Place } from '../runs/locate.js';
import { describeFar, farJson, nameOf } from './describe.js';
import type { Fetched } from './fetched.js';
import { explained, followFar, printFar } from './follow.js';
import { Line, type Sighting } from './line.js';
import { remoteOf, type Remote } from './remote.js';

export async function runNamed(home: Home, workflowId: string, place: Place | undefined): Promise<FarRun> {
  const found = await find(await Line.required(home), workflowId, place);
  if (found) return found;
  throw new UserError(`The cluster has no run ${workflowId}.`, {
    next: 'On its own machine, `storyrun status ID --json` gives its workflow_id.',
  });
}

/** One that has ended counts only if it began after `since`. */
export async function runInPool(place: Place, id: string, since: number): Promise<FarRun | undefined> {
  const remote = runDirOf('', `key/${id}`) && (await remoteOf(place.project));
  const line = remote && (await Line.open(place.home));
  return line ? find(line, workflowIdOf(remote.key, id), place, since) : undefined;
}

/** The project's runs in the pool. */
export async function runsInPool(home: Home, key: string): Promise<Sighting[]> {
  const line = await Line.open(home);
  if (!line) return [];
  try {
    return await Promise.all((await line.list(key)).map((run) => explained(line, run)));
  } finally {
    await line.close();
  }
}

async function find(line: Line, workflowId: string, place: Place | undefined, since = 0): Promise<FarRun | undefined> {
  let run: Sighting | undefined;
  try {
    const seen = await line.look(workflowId);
    if (seen && (seen.isOpen || seen.startedAt > since)) run = seen;
    return run && new FarRun(line, run, place);
  } finally {
    if (!run) await line.close();
  }
}

const isHeld = ({ status, reason }: Sighting): boolean =>
  status !== 'running' && status !== 'queued' && reason !== null;

/** The commands, for a run on another machine. Each ends by closing the line. */
export class FarRun {
  constructor(
    private readonly line: Line,
    private run: Sighting,
    private readonly place: Place | undefined,
  ) {}

  look(): Promise<Sighting> {
    return explained(this.line, this.run).finally(this.line.close);
  }

  /** For `report`, `diff` and `logs`. */
  async read(): Promise<Fetched> {
    await this.line.close();
    const { id, workflowId } = this.run;
    if (!isPooled(workflowId)) {
      throw new UserError(`The files of ${id} are on the machine that runs it.`, {
        next: `Give the command there. From here, \`storyrun status ${workflowId}\` says where it stands.`,
      });
    }
    const { place, remote } = await this.#clone(`The files of ${id} are read from its repository's remote.`);
    return (await import('./fetched.js')).fetchRun(place, remote, this.run);
  }

  async wait(options: ControlOptions & { wait: boolean }): Promise<number> {
    try {
      return printFar(await followFar(this.line, [this.run], options), { ...options, asList: false });
    } finally {
      await this.line.close();
    }
  }

  pause(options: ControlOptions & { now?: boolean }): Promise<void> {
    return this.#command(options, async () => {
      this.#refuseClosed('pause');
      if (isHeld(this.run) && this.run.status !== 'paused') return undefined;
      await this.line.signal(this.run, options.now ? 'pause-now' : 'pause');
      if (options.now || this.run.status !== 'running') return this.#until(isHeld);
      return `${this.run.id} pauses when its running step ends.`;
    });
  }

  /** Only a worker can end a workflow in good order, and a pool may have none. */
  cancel(options: ControlOptions & { force?: boolean }): Promise<void> {
    return this.#command(options, async () => {
      const { line } = this;
      const isCancelled = ({ status }: Sighting): boolean => status === 'cancelled';
      if (isCancelled(this.run)) return undefined;
      this.#refuseClosed('cancel');
      await line.signal(this.run, 'cancel');
      const { workflowId, reason, id } = this.run;
      if (!isPooled(workflowId)) return this.#until(isCancelled);
      if (this.run.host && !options.force)
        return this.#until(isCancelled, `If none will, \`storyrun cancel ${id} --force\` ends the run without one.`);
      if (reason?.code !== 'no_worker') this.run = await line.lookUntil(this.run, isCancelled);
      if (this.run.isOpen && !isCancelled(this.run)) await line.terminate(this.run);
      return this.#until(isCancelled);
    });
  }

  resume(options: ControlOptions & Resumption): Promise<void> {
    const { stage, allowRed, skip } = options;
    return this.#command(options, async () => {
      const { status, workflowId, id } = this.run;
      const following = `\`storyrun wait ${nameOf(this.run)}\` follows it.`;
      const isPlain = stage === undefined && !allowRed && !skip && !isForSaving(this.run.reason?.code);
      if (isPlain && this.run.isOpen && !['escalated', 'waiting'].includes(status)) {
        // Waking takes no key. It also withdraws a pause that has not taken hold.
        await this.line.signal(this.run, 'resume');
        if (status !== 'paused') return `${id} is ${status}. ${following}`;
        const { until } = this.run;
        await this.#until((run) => run.status !== 'paused' || run.until !== until);
      } else {
        if (!isPooled(workflowId) || status === 'completed') this.#refuseClosed('resume');
        await this.line.requireKey(
          `${id} is ${status}. A resume that grants new retries or money, or changes the plan,`,
        );
        const resumption = { stage, allowRed, skip };
        await (isPooled(workflowId) ? this.#orderAgain(resumption) : this.#ask({ type: 'resume', ...resumption }));
      }
      return `${id} is resumed. ${following}`;
    });
  }

  steer(words: string[], options: ControlOptions): Promise<void> {
    return this.#command(options, async () => {
      const text = checkedMessage(words.join(' '));
      this.#refuseClosed('steer');
      await this.#ask({ type: 'steer', text });
      return `The running turn of ${this.run.id}, or else the next, gets the message.`;
    });
  }

  approve(options: ControlOptions & { changes?: string }): Promise<void> {
    return this.#command(options, async () => {
      const changes = options.changes === undefined ? undefined : checkedMessage(options.changes);
      const { id, status } = this.run;
      if (status !== 'waiting') throw new UserError(`${id} is ${status}, and waits for no approval.`);
      await this.#ask({ type: 'approve', changes });
      return `${id} ${changes ? 'has your changes' : 'is approved'}. \`storyrun wait ${nameOf(this.run)}\` follows it.`;
    });
  }

  /** `work` gives what to say; by default, where the run stands. */
  async #command({ json }: ControlOptions, work: () => Promise<string | undefined>): Promise<void> {
    try {
      const text = await work();
      if (json) printJson(farJson(this.run));
      else print(text ?? describeFar(this.run));
    } finally {
      await this.line.close();
    }
  }

  /** Takes up the story and the config as they are pushed now. */
  async #orderAgain(resumption: Resumption): Promise<void> {
    const { line, run } = this;
    const { place, remote } = await this.#clone(`Resuming ${run.id} reads its story again.`);
    const [{ Orders }, { handIn }] = await Promise.all([import('./orders.js'), import('./run.js')]);
    // This clone may have the base only as the remote's branch.
    const isHere = run.baseRef && (await Git.at(place.project.top).commitAt(run.baseRef));
    const base = run.baseRef ? `${isHere ? '' : `${remote.name}/`}${run.baseRef}` : undefined;
    const orders = await Orders.open(place.project, remote, { base });
    for (const item of await orders.for([run.id])) await this.#answerTo(await handIn(line, remote, item, resumption));
  }

  async #clone(why: string): Promise<{ place: Place; remote: Remote }> {
    const { place, run } = this;
    const remote = place && (await remoteOf(place.project));
    if (place && remote && workflowIdOf(remote.key, run.id) === run.workflowId) return { place, remote };
    throw new UserError(why, { next: "Do it in a clone of the story's project." });
  }

  async #ask(wish: Wish): Promise<void> {
    this.run = await this.line.send(this.run, wish);
  }

  async #answerTo(letter: string | undefined): Promise<void> {
    await this.#until(({ answers }) => !letter || Boolean(answers?.some(({ id }) => id === letter)));
    const refusal = this.run.answers?.find(({ id }) => id === letter)?.refusal;
    if (refusal) throw new UserError(refusal);
  }

  async #until(wanted: (run: Sighting) => boolean, otherwise?: string): Promise<undefined> {
    this.run = await this.line.lookUntil(this.run, wanted);
    if (wanted(this.run)) return;
    if (!this.run.isOpen) throw new UserError(`The request came too late: ${this.run.id} is ${this.run.status}.`);
    say(`No worker has taken the request for ${this.run.id} yet. It is kept until one does.`, 'yellow');
    if (otherwise) say(otherwise, 'yellow');
  }

  #refuseClosed(verb: string): void {
    const { id, status, isOpen, workflowId } = this.run;
    if (isOpen) return;
    const again = isPooled(workflowId) ? `\`storyrun run --pool ${id}\`` : `\`storyrun run ${id}\` on its own machine`;
    throw new UserError(`${id} is ${status}, so there is nothing to ${verb}.`, {
      next: status === 'completed' ? undefined : `${again} starts it again.`,
    });
  }
}
