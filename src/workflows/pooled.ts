// A story in the pool, while it has no worker. Once one has claimed it, it goes on as a `story` on that worker's queue.
import {
  CancellationScope,
  condition,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  proxyActivities,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { sealedIn, withAnswer, type Sealed } from '../core/pool/letter.js';
import { ORDER_SIGNAL, slotQueueOf } from '../core/pool/workflow.js';
import type { Ending, Host, PoolActivities, PooledInput } from '../core/pool/workflow.js';
import type { RunResult, SentRequest, SignalName } from '../core/run/protocol.js';
import { refusal, unsigned } from './refusals.js';
import { showChange, shownGlance } from './show.js';
import type { story } from './story.js';

/** The command that starts the workflow sends the order at once, unless it dies. */
const ORDER_PATIENCE = '1 minute';
const MOST_CARRIED = 20;
const HEARD: SignalName[] = ['pause', 'pause-now', 'cancel', 'resume'];

const pool = (summary: string, taskQueue?: string): PoolActivities =>
  proxyActivities<PoolActivities>({
    summary,
    taskQueue,
    startToCloseTimeout: '1 hour',
    heartbeatTimeout: '10 seconds',
    retry: { initialInterval: '500 ms', backoffCoefficient: 1.5, maximumInterval: '10 seconds' },
  });

const claim: PoolActivities['claim'] = (order, revision) =>
  pool('Wait for a free worker', slotQueueOf(workflowInfo().taskQueue)).claim(order, revision);

/** Waits for the story's dependencies, and then for a free worker. */
async function findHost(order: Sealed): Promise<Host | Ending> {
  for (let shown: string | null = null; ;) {
    let found: Awaited<ReturnType<PoolActivities['vet' | 'claim']>> = await pool('Look at the remote').vet(
      order,
      shown,
    );
    if (found.kind === 'ready') {
      showChange({
        status: 'queued',
        reason: { code: 'no_slot', message: 'It waits for a free worker.' },
        needs: undefined,
      });
      found = await claim(order, 0);
    }
    if (found.kind !== 'waiting') return found.kind === 'claimed' ? found.host : found;
    shown = found.message;
    showChange({ status: 'queued', reason: { code: found.code, message: found.message }, needs: found.needs });
  }
}

async function findSuccessor(revision: number): Promise<Host | Ending> {
  const message = `${shownGlance()?.host} has stopped working on it. It waits for a free worker to take over.`;
  showChange({ status: 'queued', reason: { code: 'host_lost', message }, until: null });
  const found = await claim(null, revision);
  return found.kind === 'claimed' ? found.host : found.kind === 'waiting' ? { ...found, kind: 'refused' } : found;
}

/** There is no state to apply a request to yet. So it pauses and cancels by itself, and keeps the rest for the host. */
class Waiting {
  readonly signals: SignalName[] = [];
  readonly requests: Sealed[] = [];
  order: Sealed | undefined;
  hold: 'paused' | 'cancelled' | undefined;
  /** Orders whose signature has not been checked. */
  readonly unread: Sealed[] = [];

  constructor(
    readonly isTakeover: boolean,
    signals: unknown,
  ) {
    for (const name of Array.isArray(signals) ? signals : []) if (HEARD.includes(name)) this.hear(name);
    for (const name of HEARD) setHandler(defineSignal(name), () => this.hear(name));
    CancellationScope.current().cancelRequested.catch(() => this.hear('cancel'));
    setHandler(defineSignal<[unknown]>(ORDER_SIGNAL), (payload) => {
      const order = sealedIn(payload);
      if (order && this.unread.length < MOST_CARRIED) this.unread.push(order);
    });
    setDefaultSignalHandler(() => {});
    for (const name of ['steer', 'resume', 'approve'])
      setHandler(defineUpdate<object, [SentRequest]>(name), ({ signed }) => this.keep(signed as Sealed), {
        validator: (sent) => this.validate(sent),
      });
  }

  private hear(name: SignalName): void {
    if (this.isTakeover) this.signals.splice(0, this.signals.push(name) - MOST_CARRIED);
    else if (this.hold !== 'cancelled')
      this.hold = name === 'resume' ? undefined : name === 'cancel' ? 'cancelled' : 'paused';
  }

  private validate(sent: SentRequest | undefined): void {
    const { workflowId, runId } = workflowInfo();
    if (!sent?.signed || sent.private?.run !== workflowId || sent.private.execution !== runId) throw unsigned();
    if (sent.private.request.type === 'approve') throw refusal('It is queued, and waits for no approval.');
    if (this.requests.length >= MOST_CARRIED) throw refusal('Too many requests wait for a worker.');
  }

  private keep(request: Sealed): object {
    this.requests.push(request);
    return {};
  }

  /** Gives an ending if the story's first order is refused. */
  async readOrders(): Promise<Ending | undefined> {
    for (const order of this.unread.splice(0)) {
      const read = await pool('Check a signature').read(order);
      const refusal = 'refusal' in read ? read.refusal : undefined;
      const answers = withAnswer(shownGlance()?.answers, { id: order.id, refusal });
      showChange({ answers, ...(!refusal && !this.isTakeover && { status: 'queued', reason: null }) });
      if (refusal && !this.order && !this.isTakeover) return { kind: 'refused', message: refusal };
      if ('refusal' in read) continue;
      if (read.type !== 'run') this.keep(order);
      else {
        // A further order resumes the story.
        if (this.order && this.hold === 'paused') this.hold = undefined;
        this.order = order;
      }
    }
    return undefined;
  }

  /** Gives nothing if a pause, a cancellation or another order comes first. */
  async unlessInterrupted(search: () => Promise<Host | Ending>): Promise<Host | Ending | undefined> {
    const scope = new CancellationScope();
    let found: Host | Ending | undefined;
    void scope
      .run(search)
      .catch((error: unknown): Ending => ({ kind: 'refused', message: String(error) }))
      .then((result) => (found = result));
    const isInterrupted = (): boolean => Boolean(this.hold) || this.unread.length > 0;
    await condition(() => Boolean(found) || isInterrupted());
    const result = isInterrupted() ? undefined : found;
    scope.cancel();
    return result;
  }
}

function endWith(change: Parameters<typeof showChange>[0]): RunResult {
  showChange({ needs: undefined, ...change });
  const { status, branch, commit } = shownGlance() as RunResult;
  return { status, branch, commit };
}

export function pooled(input?: PooledInput): Promise<RunResult> {
  const revision = typeof input?.revision === 'number' ? input.revision : undefined;
  const waiting = new Waiting(revision !== undefined, input?.signals);
  return CancellationScope.nonCancellable(async () => {
    if (!waiting.isTakeover)
      await condition(() => waiting.unread.length > 0 || waiting.hold === 'cancelled', ORDER_PATIENCE);
    let found: Host | Ending | undefined;
    while (!(found ??= await waiting.readOrders())) {
      const { hold, order } = waiting;
      if (hold) {
        const reason = {
          code: hold,
          message: `${hold === 'paused' ? 'Paused' : 'Cancelled'} before a worker took it.`,
        };
        if (hold === 'cancelled') return endWith({ status: hold, reason });
        showChange({ status: hold, reason, needs: undefined });
        await condition(() => waiting.hold !== hold || waiting.unread.length > 0);
      } else if (!order && !waiting.isTakeover) waiting.hold = 'cancelled';
      else
        found = await waiting.unlessInterrupted(() =>
          revision === undefined ? findHost(order as Sealed) : findSuccessor(revision),
        );
    }
    if ('kind' in found)
      return found.kind === 'done'
        ? endWith({ status: 'completed', reason: null, ...found.glance })
        : endWith({ status: 'escalated', reason: { code: 'refused', message: found.message } });

    const { workflowId, taskQueue: poolQueue, memo } = workflowInfo();
    const { taskQueue, takeoverMs, version } = found;
    const goOn = makeContinueAsNewFunc<typeof story>({
      workflowType: 'story',
      taskQueue,
      memo: { ...memo, poolQueue, takeoverMs, version },
    });
    const id = workflowId.split('/')[1] ?? '';
    // To a run that was on hold, the order means "resume".
    const requests = [waiting.order ?? [], waiting.requests].flat().map((signed) => ({ signed }));
    return goOn({ story: id, project: String(input?.project ?? ''), signals: waiting.signals }, ...requests);
  });
}
