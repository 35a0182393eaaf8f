import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  WorkflowNotFoundError,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
} from '@temporalio/client';
import { configuredCluster } from '../../engine/cluster.js';
import { readRecord, type Cluster } from '../../engine/records.js';
import { workflowUrl } from '../../engine/running.js';
import { UserError } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { oneLine } from '../../platform/text.js';
import { dial } from '../../run/handle/connect.js';
import { faultsIn } from '../../run/handle/history.js';
import { signedIn, type Answer, type RemoteRequest, type RequestEnvelope } from '../../run/handle/remote-requests.js';
import { readKey } from '../../run/handle/shared-key.js';
import { sign } from '../../run/handle/sign.js';
import { cameTooLate, refusalIn } from '../../run/handle/workflow.js';
import { REQUEST_SIGNAL, type SignalName } from '../../run/protocol.js';
import type { RunState } from '../../run/state/state.js';
import { hasEnded } from '../../run/state/status.js';
import { changedMemo, memoIn, memoOf, secondsLeftAt, type RunMemo } from '../../run/view/memo.js';

const CONNECT_MS = 8000;
const POLL_MS = 250;
const PATIENCE_MS = 20_000;
const FAILS_WITHIN_MS = 20_000;

/** A run, as the cluster shows the latest execution of its workflow. */
export interface RemoteSummary extends RunMemo {
  execution: string;
  startedAt: number;
  isOpen: boolean;
  /** The run has no worker yet, so there is no state to check a request against. */
  isWaiting: boolean;
  uiUrl: string | null;
}

const CLOSED = {
  status: 'escalated',
  reason: { code: 'workflow_closed', message: 'Its workflow was ended from outside.' },
  resumes_at: null,
} as const;

/** A terminated workflow is shown as a cancelled run, even if no worker was there to save the work. */
const TERMINATED = {
  status: 'cancelled',
  reason: { code: 'cancelled', message: 'It was ended without a worker.' },
  resumes_at: null,
  needs: undefined,
} as const;

/** Describes a run that the cluster has forgotten, from its checkpoint. */
export function summaryOfCheckpoint(state: RunState): RemoteSummary {
  const posted = hasEnded(state) ? memoOf(state) : changedMemo(memoOf(state), CLOSED);
  return { ...posted, execution: '', startedAt: state.startedAt, isOpen: false, isWaiting: false, uiUrl: null };
}

/** The answer to the request with this id, once the run shows what came of it. */
export const answerIn = ({ answers, revision = 0 }: RemoteSummary, id: string | undefined): Answer | undefined =>
  answers?.find((answer) => answer.id === id && revision >= (answer.revision ?? 0));

/**
 * Reports a failing activity, such as a refused push, which shows nowhere else. An attempt that has run for a while is
 * taken to be past the failure.
 */
function failureIn({ raw }: WorkflowExecutionDescription): RunMemo['reason'] {
  const failure = faultsIn(raw).find(
    ({ lastStartedTime }) => !lastStartedTime || Date.now() - Number(lastStartedTime.seconds) * 1000 <= FAILS_WITHIN_MS,
  )?.lastFailure;
  if (!failure) return null;
  return {
    code: 'step_failing',
    message: `A step has failed and is being tried again: ${oneLine(failure.message ?? '', 600)}`,
  };
}

/** A command's connection to the cluster. It starts no engine on this machine. */
export class ClusterConnection {
  private constructor(
    private readonly home: Home,
    private readonly cluster: Cluster,
    readonly client: Client,
    readonly close: () => Promise<void>,
  ) {}

  /** Undefined when neither this shell nor the home's engine names a cluster. */
  static async open(home: Home): Promise<ClusterConnection | undefined> {
    const cluster = (await configuredCluster()) ?? readRecord(home, 'settings')?.temporal.cluster;
    if (!cluster) return undefined;
    const { client, close } = await dial(home, cluster, CONNECT_MS);
    return new ClusterConnection(home, cluster, client, close);
  }

  static async required(home: Home): Promise<ClusterConnection> {
    const connection = await ClusterConnection.open(home);
    if (connection) return connection;
    throw new UserError('This takes a Temporal cluster that the machines share, and none is named.', {
      next: 'Set TEMPORAL_ADDRESS, or a profile in temporal.toml.',
    });
  }

  async look(workflowId: string): Promise<RemoteSummary | undefined> {
    try {
      const workflow = await this.client.workflow.getHandle(workflowId).describe();
      const [run, trouble] = [this.#summaryOf(workflow), failureIn(workflow)];
      return run && trouble && ['queued', 'running'].includes(run.status) ? { ...run, reason: trouble } : run;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  /** The latest execution of each run in a project's pool, oldest first. */
  async list(key: string): Promise<RemoteSummary[]> {
    const latest = new Map<string, WorkflowExecutionInfo>();
    const query = `WorkflowId STARTS_WITH '${key}/'`;
    for await (const info of this.client.workflow.list({ query }))
      if (info.startTime > (latest.get(info.workflowId)?.startTime ?? 0)) latest.set(info.workflowId, info);
    const infos = [...latest.values()].sort((a, b) => Number(a.startTime) - Number(b.startTime));
    // The list is eventually consistent, so a workflow that is running or may have a successor is described afresh.
    const fresh = (info: WorkflowExecutionInfo): Promise<RemoteSummary | undefined> | RemoteSummary | undefined =>
      ['COMPLETED', 'CANCELLED'].includes(info.status.name) ? this.#summaryOf(info) : this.look(info.workflowId);
    return (await Promise.all(infos.map(fresh))).flatMap((run) => run ?? []);
  }

  /** Polls for a short while until the run is as wanted, and returns what it last saw. */
  async lookUntil(run: RemoteSummary, wanted: (run: RemoteSummary) => boolean): Promise<RemoteSummary> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const seen = (await this.look(run.workflow_id)) ?? run;
      if (wanted(seen) || !seen.isOpen || Date.now() > deadline) return seen;
    }
  }

  /**
   * Waits for a run that is being stopped to finish stopping, so that its work is saved and its allowances are renewed.
   */
  async onceStopped(run: RemoteSummary): Promise<RemoteSummary> {
    return run.stopping === 'now' ? this.lookUntil(run, ({ stopping }) => stopping !== 'now') : run;
  }

  async signal({ workflow_id, isWaiting }: RemoteSummary, name: SignalName): Promise<void> {
    const handle = this.client.workflow.getHandle(workflow_id);
    await handle.signal(name);
    // This makes Temporal show the workflow as Canceled. A run that has a worker does that itself.
    if (name === 'cancel' && isWaiting) await handle.cancel().catch(() => {});
  }

  /** A workflow that has closed meanwhile is left as it ended. */
  async terminate({ workflow_id }: RemoteSummary): Promise<void> {
    try {
      await this.client.workflow.getHandle(workflow_id).terminate('Cancelled, and no worker answered.');
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }

  async requireKey(doing: string): Promise<void> {
    await readKey(this.home, doing);
  }

  /**
   * Sends a signed request as an Update, and throws the workflow's refusal. If no worker has the run, or none answers,
   * it is sent as a signal, which waits for a worker. In that case this returns the id under which the memo will hold
   * the answer. The purpose 'letter' and the key `wish` are part of the signed format.
   */
  async send(workflowId: string, request: RemoteRequest): Promise<string | undefined> {
    const [id, key] = [randomBytes(16).toString('hex'), await readKey(this.home)];
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const run = (await this.look(workflowId)) as RemoteSummary;
      if (!run.isOpen) throw tooLateError(run);
      const { execution } = run;
      const sent = {
        signed: sign(key, 'letter', { format: 1, workflowId, execution, wish: request } satisfies RequestEnvelope, id),
      };
      if (!signedIn(sent.signed)) {
        const next = 'Shorten its text, or give --max-cost fewer stories.';
        throw new UserError('The request is too large to send to another machine.', { next });
      }
      const handle = this.client.workflow.getHandle(workflowId, execution);
      const keep = (): Promise<string> => handle.signal(REQUEST_SIGNAL, sent).then(() => id);
      try {
        if (run.isWaiting) return await keep();
        const update = (): Promise<{ revision: number }> =>
          handle.executeUpdate(request.type === 'run' ? 'resume' : request.type, { args: [sent], updateId: id });
        const answer = await this.client
          .withDeadline(deadline, update)
          .catch((error: unknown) => (Date.now() < deadline - POLL_MS ? Promise.reject(error) : undefined));
        if (!answer) return await keep();
        await this.lookUntil(run, ({ revision = 0 }) => revision >= answer.revision);
        return undefined;
      } catch (error) {
        if (!cameTooLate(error) || Date.now() > deadline + PATIENCE_MS) throw refusalIn(error) ?? error;
      }
    }
  }

  #summaryOf(workflow: Omit<WorkflowExecutionInfo, 'raw'>): RemoteSummary | undefined {
    const { workflowId, runId, startTime, status, type } = workflow;
    const shown = memoIn(workflow);
    if (!shown) return undefined;
    if (shown.format !== 1)
      throw new UserError(`${workflowId} is run by a newer storyrun.`, { next: 'Upgrade this one.' });
    const isOpen = status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
    const hasSaidItAll = isOpen || status.name === 'COMPLETED' || status.name === 'CANCELLED';
    return {
      ...(hasSaidItAll ? shown : changedMemo(shown, status.name === 'TERMINATED' ? TERMINATED : CLOSED)),
      id: workflowId.split('/')[1] ?? workflowId,
      workflow_id: workflowId,
      seconds_left: hasSaidItAll ? secondsLeftAt(shown, Date.now()) : null,
      execution: runId,
      startedAt: Number(startTime),
      isOpen,
      isWaiting: isOpen && type === 'pooled',
      uiUrl: workflowUrl(this.cluster, workflowId),
    };
  }
}

export const tooLateError = ({ id, status }: RemoteSummary): UserError =>
  new UserError(`The request came too late: ${id} is ${status}.`);
