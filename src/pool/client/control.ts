import { UserError } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { say } from '../../platform/terminal/output.js';
import { runDirOf, workflowIdOf } from '../../run/folder/store.js';
import type { ControlOptions } from '../../run/handle/control.js';
import type { Handle, Stop } from '../../run/handle/handle.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import type { RemoteRequest, Reopening, Resumption } from '../../run/handle/remote-requests.js';
import { isForSaving } from '../../run/state/hold.js';
import type { RunState } from '../../run/state/state.js';
import { isPooled } from '../names.js';
import { ClusterConnection, answerIn, tooLateError, type RemoteSummary } from './connection.js';
import { describeRemote, nameOf, remoteJson } from './describe.js';
import { Checkpoints, fetchRun, standInFor, type Fetched } from './fetched.js';
import { explained, followRemote, printRemote } from './follow.js';
import type { StoryAction } from './pushed-stories.js';
import { remoteOf, type Remote } from './remote.js';

export async function runNamed(home: Home, workflowId: string, place: ProjectFolders | undefined): Promise<RemoteRun> {
  const found = await find(await ClusterConnection.required(home), workflowId, place);
  if (found) return found;
  throw new UserError(`The cluster has no run ${workflowId}.`, {
    next: 'On its own machine, `storyrun status ID --json` gives its workflow_id.',
  });
}

/** Finds a story's run in the pool. A run that has ended counts only if it began after `since`. */
export async function findInPool(place: ProjectFolders, id: string, since: number): Promise<RemoteRun | undefined> {
  const remote = runDirOf('', `key/${id}`) && (await remoteOf(place.project));
  const connection = remote && (await ClusterConnection.open(place.home));
  if (!connection) return undefined;
  // A cluster forgets a workflow some days after it ends, but the checkpoint stays.
  const byCheckpoint = async (): Promise<RemoteSummary | undefined> =>
    (await new Checkpoints(place, remote).read([], [id]).catch(() => []))[0]?.run;
  return find(connection, workflowIdOf(remote.key, id), place, since, since ? undefined : byCheckpoint);
}

/** The project's runs in the pool. */
export async function runsInPool(home: Home, key: string): Promise<RemoteSummary[]> {
  const connection = await ClusterConnection.open(home);
  if (!connection) return [];
  try {
    return await Promise.all((await connection.list(key)).map((run) => explained(connection, run)));
  } finally {
    await connection.close();
  }
}

async function find(
  connection: ClusterConnection,
  workflowId: string,
  place: ProjectFolders | undefined,
  since = 0,
  otherwise?: () => Promise<RemoteSummary | undefined>,
): Promise<RemoteRun | undefined> {
  let run: RemoteSummary | undefined;
  try {
    const seen = (await connection.look(workflowId)) ?? (await otherwise?.());
    if (seen && (seen.isOpen || seen.startedAt > since)) run = seen;
    return run && new RemoteRun(connection, run, place);
  } finally {
    if (!run) await connection.close();
  }
}

const isHeld = ({ status, reason }: RemoteSummary): boolean =>
  status !== 'running' && status !== 'queued' && reason !== null;

/** A run on another machine. `look`, `read` and `wait` close the connection themselves. */
export class RemoteRun implements Handle {
  constructor(
    private readonly connection: ClusterConnection,
    public summary: RemoteSummary,
    private readonly place: ProjectFolders | undefined,
  ) {}

  get name(): string {
    return nameOf(this.summary);
  }

  /**
   * A state to check a request against. It is undefined while a worker has the run, since the Update's validator then
   * makes the check.
   */
  get state(): RunState | undefined {
    const { summary } = this;
    const nowhere = { root: '', top: '', record: '', dir: '', worktree: '' };
    return summary.status === 'completed' || summary.isWaiting ? standInFor(summary, nowhere) : undefined;
  }

  look(): Promise<RemoteSummary> {
    return explained(this.connection, this.summary).finally(this.connection.close);
  }

  /** Fetches the run's files, for `report`, `diff` and `logs`. */
  async read(): Promise<Fetched> {
    await this.connection.close();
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
      return printRemote(await followRemote(this.connection, [this.summary], options), { ...options, asList: false });
    } finally {
      await this.connection.close();
    }
  }

  async send(request: RemoteRequest): Promise<void> {
    this.#refuseClosed(request.type);
    await this.#answerTo(await this.connection.send(this.summary.workflow_id, request));
  }

  /**
   * Stops the run by a signal, which needs no signing key. Only a worker can end a workflow cleanly, so it is
   * terminated if there is none.
   */
  async stop(how: Stop, force = false): Promise<void> {
    const { connection, summary } = this;
    const isCancelled = ({ status }: RemoteSummary): boolean => status === 'cancelled';
    if (isCancelled(summary)) return;
    this.#refuseClosed(how === 'cancel' ? how : 'pause');
    await connection.signal(summary, how);
    if (how !== 'cancel') return this.#until((run) => isHeld(run) || (how === 'pause' && Boolean(run.stopping)));
    if (!isPooled(summary.workflow_id)) return this.#until(isCancelled);
    if (summary.host && !force)
      return this.#until(
        isCancelled,
        `If none will, \`storyrun cancel ${this.name} --force\` ends the run without one.`,
      );
    if (summary.reason?.code !== 'no_worker') this.summary = await connection.lookUntil(summary, isCancelled);
    if (this.summary.isOpen && !isCancelled(this.summary)) await connection.terminate(summary);
    return this.#until(isCancelled);
  }

  async resume({ stage, allowRed, skip }: Resumption): Promise<boolean> {
    this.summary = await this.connection.onceStopped(this.summary);
    const { id, status, workflow_id, isOpen, reason, resumes_at, stopping } = this.summary;
    const isPlain = stage === undefined && !allowRed && !skip && !isForSaving(reason?.code);
    if (isPlain && isOpen && !['escalated', 'waiting'].includes(status)) {
      // A plain resume needs no signing key. It also withdraws a pause that has not taken effect yet.
      await this.connection.signal(this.summary, 'resume');
      if (status !== 'paused' && !stopping) return false;
      await this.#until((run) => !run.stopping && (run.status !== 'paused' || run.resumes_at !== resumes_at));
      return true;
    }
    await this.connection.requireKey(
      `${id} is ${status}. A resume that grants new retries or money, or changes the plan,`,
    );
    if (isPooled(workflow_id)) await this.#sendWithStory({ type: 'run', stage, allowRed, skip });
    else await this.send({ type: 'resume', stage, allowRed, skip });
    return true;
  }

  async reopen(reopening: Reopening): Promise<void> {
    const { id, workflow_id, status } = this.summary;
    if (!isPooled(workflow_id))
      throw new UserError(`${id} is not in the pool.`, { next: 'Reopen it on the machine that ran it.' });
    if (status !== 'completed') this.#refuseClosed('reopen');
    await this.connection.requireKey('Reopening a story in the pool');
    await this.#sendWithStory({ type: 'reopen', ...reopening });
  }

  json(): object {
    return remoteJson(this.summary);
  }

  describe(): string {
    return describeRemote(this.summary);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** Sends a request together with the story and the config as they are pushed now. */
  async #sendWithStory(action: StoryAction): Promise<void> {
    const { connection, summary } = this;
    const { place, remote } = await this.#clone(`The story ${summary.id} has to be read again.`);
    const { submitStory, rereadStory } = await import('./run.js');
    const pushed = await rereadStory(place, remote, summary);
    await this.#answerTo(await submitStory(connection, remote, pushed, action, summary));
  }

  async #clone(why: string): Promise<{ place: ProjectFolders; remote: Remote }> {
    const { place, summary } = this;
    const remote = place && (await remoteOf(place.project));
    if (place && remote && workflowIdOf(remote.key, summary.id) === summary.workflow_id) return { place, remote };
    throw new UserError(why, { next: "Do it in a clone of the story's project." });
  }

  /**
   * Waits for a request's answer, and throws a refusal. For a run that has begun, only the answer of the worker that
   * takes it counts.
   */
  async #answerTo(requestId: string | undefined): Promise<void> {
    const hasBegun = Boolean(this.summary.host ?? this.summary.commit);
    await this.#until((run) => {
      const answer = answerIn(run, requestId);
      return !requestId || Boolean(answer && (!hasBegun || answer.refusal || answer.revision));
    });
    const refusal = answerIn(this.summary, requestId)?.refusal;
    if (refusal) throw new UserError(refusal);
  }

  async #until(wanted: (run: RemoteSummary) => boolean, otherwise?: string): Promise<void> {
    this.summary = await this.connection.lookUntil(this.summary, wanted);
    if (wanted(this.summary)) return;
    if (!this.summary.isOpen) throw tooLateError(this.summary);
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
