import { UserError } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { say } from '../../platform/terminal/output.js';
import { runDirOf, workflowIdOf } from '../../run/folder/store.js';
import type { ControlOptions } from '../../run/handle/control.js';
import type { Handle, Stop } from '../../run/handle/handle.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import type { RemoteRequest, Resumption } from '../../run/handle/remote-requests.js';
import { isForSaving } from '../../run/state/hold.js';
import type { RunState } from '../../run/state/state.js';
import { isPooled } from '../names.js';
import { ClusterConnection, answerIn, cameLate, type Sighting } from './connection.js';
import { describeRemote, nameOf, remoteJson } from './describe.js';
import { Checkpoints, fetchRun, standInFor, type Fetched } from './fetched.js';
import { explained, followRemote, printRemote } from './follow.js';
import { remoteOf, type Remote } from './remote.js';
import type { Asked } from './requests.js';

export async function runNamed(home: Home, workflowId: string, place: ProjectFolders | undefined): Promise<RemoteRun> {
  const found = await find(await ClusterConnection.required(home), workflowId, place);
  if (found) return found;
  throw new UserError(`The cluster has no run ${workflowId}.`, {
    next: 'On its own machine, `storyrun status ID --json` gives its workflow_id.',
  });
}

/** One that has ended counts only if it began after `since`. */
export async function runInPool(place: ProjectFolders, id: string, since: number): Promise<RemoteRun | undefined> {
  const remote = runDirOf('', `key/${id}`) && (await remoteOf(place.project));
  const line = remote && (await ClusterConnection.open(place.home));
  if (!line) return undefined;
  // A cluster forgets a workflow some days after its end, and a checkpoint stays.
  const byCheckpoint = async (): Promise<Sighting | undefined> =>
    (await new Checkpoints(place, remote).read([], [id]).catch(() => []))[0]?.run;
  return find(line, workflowIdOf(remote.key, id), place, since, since ? undefined : byCheckpoint);
}

/** The project's runs in the pool. */
export async function runsInPool(home: Home, key: string): Promise<Sighting[]> {
  const line = await ClusterConnection.open(home);
  if (!line) return [];
  try {
    return await Promise.all((await line.list(key)).map((run) => explained(line, run)));
  } finally {
    await line.close();
  }
}

async function find(
  line: ClusterConnection,
  workflowId: string,
  place: ProjectFolders | undefined,
  since = 0,
  otherwise?: () => Promise<Sighting | undefined>,
): Promise<RemoteRun | undefined> {
  let run: Sighting | undefined;
  try {
    const seen = (await line.look(workflowId)) ?? (await otherwise?.());
    if (seen && (seen.isOpen || seen.startedAt > since)) run = seen;
    return run && new RemoteRun(line, run, place);
  } finally {
    if (!run) await line.close();
  }
}

const isHeld = ({ status, reason }: Sighting): boolean =>
  status !== 'running' && status !== 'queued' && reason !== null;

/** A run on another machine. `look`, `read` and `wait` close the line themselves. */
export class RemoteRun implements Handle {
  constructor(
    private readonly line: ClusterConnection,
    public summary: Sighting,
    private readonly place: ProjectFolders | undefined,
  ) {}

  get name(): string {
    return nameOf(this.summary);
  }

  /** While a worker has the run, the Update's validator makes the check. */
  get state(): RunState | undefined {
    const { summary } = this;
    const nowhere = { root: '', top: '', record: '', dir: '', worktree: '' };
    return summary.status === 'completed' || summary.isWaiting ? standInFor(summary, nowhere) : undefined;
  }

  look(): Promise<Sighting> {
    return explained(this.line, this.summary).finally(this.line.close);
  }

  /** For `report`, `diff` and `logs`. */
  async read(): Promise<Fetched> {
    await this.line.close();
    const { id, workflow_id } = this.summary;
    if (!isPooled(workflow_id)) {
      throw new UserError(`The files of ${id} are on the machine that runs it.`, {
        next: `Give the command there. From here, \`storyrun status ${workflow_id}\` says where it stands.`,
      });
    }
    const { place, remote } = await this.#clone(`The files of ${id} are read from its repository's remote.`);
    return fetchRun(place, remote, this.summary);
  }

  async wait(options: ControlOptions & { wait: boolean }): Promise<number> {
    try {
      return printRemote(await followRemote(this.line, [this.summary], options), { ...options, asList: false });
    } finally {
      await this.line.close();
    }
  }

  async send(wish: RemoteRequest): Promise<void> {
    this.#refuseClosed(wish.type);
    await this.#answerTo(await this.line.send(this.summary.workflow_id, wish));
  }

  /** By a signal, which takes no key. Only a worker can end a workflow in good order, and a pool may have none. */
  async stop(how: Stop, force = false): Promise<void> {
    const { line, summary } = this;
    const isCancelled = ({ status }: Sighting): boolean => status === 'cancelled';
    if (isCancelled(summary)) return;
    this.#refuseClosed(how === 'cancel' ? how : 'pause');
    await line.signal(summary, how);
    if (how !== 'cancel') return this.#until((run) => isHeld(run) || (how === 'pause' && Boolean(run.stopping)));
    if (!isPooled(summary.workflow_id)) return this.#until(isCancelled);
    if (summary.host && !force)
      return this.#until(
        isCancelled,
        `If none will, \`storyrun cancel ${this.name} --force\` ends the run without one.`,
      );
    if (summary.reason?.code !== 'no_worker') this.summary = await line.lookUntil(summary, isCancelled);
    if (this.summary.isOpen && !isCancelled(this.summary)) await line.terminate(summary);
    return this.#until(isCancelled);
  }

  async resume({ stage, allowRed, skip }: Resumption): Promise<boolean> {
    this.summary = await this.line.onceStopped(this.summary);
    const { id, status, workflow_id, isOpen, reason, resumes_at, stopping } = this.summary;
    const isPlain = stage === undefined && !allowRed && !skip && !isForSaving(reason?.code);
    if (isPlain && isOpen && !['escalated', 'waiting'].includes(status)) {
      // Waking takes no key. It also withdraws a pause that has not taken hold.
      await this.line.signal(this.summary, 'resume');
      if (status !== 'paused' && !stopping) return false;
      await this.#until((run) => !run.stopping && (run.status !== 'paused' || run.resumes_at !== resumes_at));
      return true;
    }
    await this.line.requireKey(`${id} is ${status}. A resume that grants new retries or money, or changes the plan,`);
    if (isPooled(workflow_id)) await this.#order({ type: 'run', stage, allowRed, skip });
    else await this.send({ type: 'resume', stage, allowRed, skip });
    return true;
  }

  async reopen(note: string): Promise<void> {
    const { id, workflow_id, status } = this.summary;
    if (!isPooled(workflow_id))
      throw new UserError(`${id} is not in the pool.`, { next: 'Reopen it on the machine that ran it.' });
    if (status !== 'completed') this.#refuseClosed('reopen');
    await this.line.requireKey('Reopening a story in the pool');
    await this.#order({ type: 'reopen', note });
  }

  json(): object {
    return remoteJson(this.summary);
  }

  describe(): string {
    return describeRemote(this.summary);
  }

  close(): Promise<void> {
    return this.line.close();
  }

  /** Takes up the story and the config as they are pushed now. */
  async #order(asked: Asked): Promise<void> {
    const { line, summary } = this;
    const { place, remote } = await this.#clone(`The story ${summary.id} has to be read again.`);
    const { handIn, orderAgain } = await import('./run.js');
    const order = await orderAgain(place, remote, summary);
    await this.#answerTo(await handIn(line, remote, order, asked, summary));
  }

  async #clone(why: string): Promise<{ place: ProjectFolders; remote: Remote }> {
    const { place, summary } = this;
    const remote = place && (await remoteOf(place.project));
    if (place && remote && workflowIdOf(remote.key, summary.id) === summary.workflow_id) return { place, remote };
    throw new UserError(why, { next: "Do it in a clone of the story's project." });
  }

  /** Of a run that has begun, the answer that counts comes from the worker that takes it up. */
  async #answerTo(letter: string | undefined): Promise<void> {
    const hasBegun = Boolean(this.summary.host ?? this.summary.commit);
    await this.#until((run) => {
      const answer = answerIn(run, letter);
      return !letter || Boolean(answer && (!hasBegun || answer.refusal || answer.revision));
    });
    const refusal = answerIn(this.summary, letter)?.refusal;
    if (refusal) throw new UserError(refusal);
  }

  async #until(wanted: (run: Sighting) => boolean, otherwise?: string): Promise<void> {
    this.summary = await this.line.lookUntil(this.summary, wanted);
    if (wanted(this.summary)) return;
    if (!this.summary.isOpen) throw cameLate(this.summary);
    say(`No worker has taken the request for ${this.summary.id} yet. It is kept until one does.`, 'yellow');
    if (otherwise) say(otherwise, 'yellow');
  }

  #refuseClosed(verb: string): void {
    const { id, status, isOpen, workflow_id } = this.summary;
    if (isOpen) return;
    const again = isPooled(workflow_id) ? `\`storyrun run --pool ${id}\`` : `\`storyrun run ${id}\` on its own machine`;
    throw new UserError(`${id} is ${status}, so there is nothing to ${verb}.`, { next: `${again} starts it again.` });
  }
}
