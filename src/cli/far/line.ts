import { setTimeout as sleep } from 'node:timers/promises';
import {
  WorkflowNotFoundError,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
} from '@temporalio/client';
import { UserError } from '../../core/errors.js';
import type { Glance } from '../../core/pool/glance.js';
import { sealedIn, type Letter, type Sealed, type Wish } from '../../core/pool/letter.js';
import { isPooled } from '../../core/pool/names.js';
import { seal } from '../../core/pool/seal.js';
import { UNSTARTED } from '../../core/pool/unstarted.js';
import { type SignalName } from '../../core/run/protocol.js';
import { oneLine } from '../../core/text.js';
import type { Home } from '../../host/home.js';
import { readKey } from '../../host/pool/settings.js';
import { configuredCluster } from '../../worker/cluster.js';
import { dial } from '../../worker/connect.js';
import { workflowUrl } from '../../worker/engine.js';
import { readRecord, type Cluster } from '../../worker/records.js';
import { randomBytes } from 'node:crypto';
import { ORDER_SIGNAL } from '../../core/pool/workflow.js';
import type { SentRequest } from '../../core/run/protocol.js';
import { refusalIn, cameTooLate } from '../../host/runs/handle.js';
import { faultsIn } from '../../host/runs/history.js';

const CONNECT_MS = 8000;
const POLL_MS = 250;
const PATIENCE_MS = 20_000;
const FAILS_WITHIN_MS = 20_000;

/** One execution of a run's workflow, as the cluster showed it. */
export interface Sighting extends Glance {
  id: string;
  workflowId: string;
  execution: string;
  startedAt: number;
  isOpen: boolean;
  uiUrl: string | null;
}

const CLOSED = {
  status: 'escalated',
  reason: { code: 'workflow_closed', message: 'Its workflow was ended from outside.' },
  until: null,
} as const;

/** No machine revives a pool's workflow, so to terminate it is to cancel the run. */
const TERMINATED = {
  status: 'cancelled',
  reason: { code: 'cancelled', message: 'It was ended without a worker.' },
  until: null,
  needs: undefined,
  stopping: undefined,
} as const;

/** A worker's failure, such as a remote that refuses it, shows nowhere else. An attempt that has lasted got past it. */
function troubleIn({ raw }: WorkflowExecutionDescription): Glance['reason'] {
  const failure = faultsIn(raw).find(
    ({ lastStartedTime }) => !lastStartedTime || Date.now() - Number(lastStartedTime.seconds) * 1000 <= FAILS_WITHIN_MS,
  )?.lastFailure;
  if (!failure) return null;
  return {
    code: 'step_failing',
    message: `A step has failed and is being tried again: ${oneLine(failure.message ?? '', 600)}`,
  };
}

/** A command's line to the cluster. It starts no engine on this machine. */
export class Line {
  private constructor(
    private readonly home: Home,
    private readonly cluster: Cluster,
    readonly client: Client,
    readonly close: () => Promise<void>,
  ) {}

  /** Undefined when neither this shell nor the home's engine names a cluster. */
  static async open(home: Home): Promise<Line | undefined> {
    const cluster = (await configuredCluster()) ?? readRecord(home, 'settings')?.temporal.cluster;
    if (!cluster) return undefined;
    const { client, close } = await dial(home, cluster, CONNECT_MS);
    return new Line(home, cluster, client, close);
  }

  static async required(home: Home): Promise<Line> {
    const line = await Line.open(home);
    if (line) return line;
    throw new UserError('This takes a Temporal cluster that the machines share, and none is named.', {
      next: 'Set TEMPORAL_ADDRESS, or a profile in temporal.toml.',
    });
  }

  async look(workflowId: string): Promise<Sighting | undefined> {
    try {
      const workflow = await this.client.workflow.getHandle(workflowId).describe();
      const [run, trouble] = [this.#sightingOf(workflow), troubleIn(workflow)];
      return run && trouble && ['queued', 'running'].includes(run.status) ? { ...run, reason: trouble } : run;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  /** The latest execution of each run in a project's pool, oldest first. */
  async list(key: string): Promise<Sighting[]> {
    const latest = new Map<string, WorkflowExecutionInfo>();
    const query = `WorkflowId STARTS_WITH '${key}/'`;
    for await (const info of this.client.workflow.list({ query }))
      if (info.startTime > (latest.get(info.workflowId)?.startTime ?? 0)) latest.set(info.workflowId, info);
    const infos = [...latest.values()].sort((a, b) => Number(a.startTime) - Number(b.startTime));
    // The list lags behind a workflow that is running.
    const fresh = (info: WorkflowExecutionInfo): Promise<Sighting | undefined> | Sighting | undefined =>
      info.status.name === 'RUNNING' ? this.look(info.workflowId) : this.#sightingOf(info);
    return (await Promise.all(infos.map(fresh))).flatMap((run) => run ?? []);
  }

  /** Waits a little for the run to be as wanted, and gives what it last saw. */
  async lookUntil(run: Sighting, wanted: (run: Sighting) => boolean): Promise<Sighting> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const seen = (await this.look(run.workflowId)) ?? run;
      if (wanted(seen) || !seen.isOpen || Date.now() > deadline) return seen;
    }
  }

  signal({ workflowId }: Sighting, name: SignalName): Promise<void> {
    return this.client.workflow.getHandle(workflowId).signal(name);
  }

  /** A workflow that has closed meanwhile is left as it ended. */
  async terminate({ workflowId }: Sighting): Promise<void> {
    try {
      await this.client.workflow.getHandle(workflowId).terminate('Cancelled, and no worker answered.');
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }

  async requireKey(doing: string): Promise<void> {
    await readKey(this.home, doing);
  }

  /** For a story that has no host. Returns the order's id, by which the workflow answers it. */
  async order(run: Pick<Sighting, 'workflowId' | 'execution'>, wish: Wish): Promise<string> {
    const signed = await this.#signed(run, wish);
    await this.client.workflow.getHandle(run.workflowId, run.execution).signal(ORDER_SIGNAL, signed);
    return signed.id;
  }

  /** Gives the run once it shows the request, or throws the workflow's refusal. */
  async send({ workflowId, id: story }: Sighting, wish: Wish): Promise<Sighting> {
    const id = randomBytes(16).toString('hex');
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const run = (await this.look(workflowId)) as Sighting;
      if (!run.isOpen) throw new UserError(`The request came too late: ${story} is ${run.status}.`);
      const options = { args: [{ signed: await this.#signed(run, wish, id) }] as [SentRequest], updateId: id };
      const handle = this.client.workflow.getHandle(workflowId, run.execution);
      try {
        const name = wish.type === 'run' ? 'resume' : wish.type;
        const { revision = 0 } = await this.client.withDeadline(deadline, () =>
          handle.executeUpdate<{ revision?: number }, [SentRequest]>(name, options),
        );
        return await this.lookUntil(run, (seen) => (seen.revision ?? 0) >= revision);
      } catch (cause) {
        const refusal = refusalIn(cause);
        if (refusal) throw refusal;
        if (cameTooLate(cause) && Date.now() < deadline) continue;
        throw new UserError(`No worker has answered for ${story}.`, {
          next: 'Give the command again once one is up.',
          cause,
        });
      }
    }
  }

  async #signed(
    { workflowId, execution }: Pick<Sighting, 'workflowId' | 'execution'>,
    wish: Wish,
    id?: string,
  ): Promise<Sealed> {
    const signed = seal(
      await readKey(this.home),
      'letter',
      { format: 1, workflowId, execution, wish } satisfies Letter,
      id,
    );
    if (sealedIn(signed)) return signed;
    throw new UserError('The request is too large to send to another machine.', { next: 'Shorten its text.' });
  }

  #sightingOf({
    workflowId,
    runId,
    startTime,
    status,
    memo,
  }: Omit<WorkflowExecutionInfo, 'raw'>): Sighting | undefined {
    const shown = memo?.glance as Glance | undefined;
    if (!shown) return undefined;
    if (shown.format !== 1)
      throw new UserError(`${workflowId} is run by a newer storyrun.`, { next: 'Upgrade this one.' });
    const isOpen = status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
    const isTerminated = status.name === 'TERMINATED' && isPooled(workflowId);
    return {
      ...UNSTARTED,
      ...shown,
      ...(!isOpen && status.name !== 'COMPLETED' && (isTerminated ? TERMINATED : CLOSED)),
      id: workflowId.split('/')[1] ?? workflowId,
      workflowId,
      execution: runId,
      startedAt: Number(startTime),
      isOpen,
      uiUrl: workflowUrl(this.cluster, workflowId),
    };
  }
}
