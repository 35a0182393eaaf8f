// A story in the pool, while it has no worker. Once one has claimed it, it goes on as a `story` on that worker's queue.
import {
  CancellationScope,
  CancelledFailure,
  condition,
  defineQuery,
  defineSignal,
  makeContinueAsNewFunc,
  proxyActivities,
  setDefaultSignalHandler,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { slotQueueOf, type Ending, type Host, type PoolActivities, type PooledInput } from '../pool/protocol.js';
import { ORDERS, signedIn, type Signed } from '../run/handle/remote-requests.js';
import { REQUEST_SIGNAL, type RunResult, type SentRequest, type SignalName } from '../run/protocol.js';
import type { Posted } from '../run/view/summary.js';
import { showAnswer, showChange, shown } from './show.js';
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

/** Waits for the story's time and its dependencies, and then for a free worker. */
async function findHost(order: Signed): Promise<Host | Ending> {
  for (let told: string | null = null; ;) {
    let found: Awaited<ReturnType<PoolActivities['vet' | 'claim']>> = await pool('Look at the remote').vet(order, told);
    if (found.kind === 'ready') {
      showChange({ status: 'queued', reason: { code: 'no_slot', message: 'It waits for a free worker.' } });
      found = await claim(order, 0);
    }
    if (found.kind !== 'waiting') return found.kind === 'claimed' ? found.host : found;
    const { code, message, needs, until } = found;
    showChange({
      status: 'queued',
      reason: { code, message },
      needs,
      resumes_at: until ? new Date(until).toJSON() : null,
    });
    told = until ? null : message;
    if (until) await sleep(Math.max(until - Date.now(), 1000), { summary: 'Until its --at' });
  }
}

async function findSuccessor(revision: number): Promise<Host | Ending> {
  const message = `${shown().host} has stopped working on it. It waits for a free worker to take over.`;
  showChange({ status: 'queued', reason: { code: 'host_lost', message } });
  const found = await claim(null, revision);
  return found.kind === 'claimed' ? found.host : found.kind === 'waiting' ? { ...found, kind: 'refused' } : found;
}

/** There is no state to apply a request to yet. So it pauses and cancels by itself, and keeps the rest for the host. */
class Waiting {
  readonly signals: SignalName[] = [];
  readonly requests: Signed[] = [];
  order: { sealed: Signed; type: string } | undefined;
  hold: 'paused' | 'cancelled' | undefined;
  /** Requests whose signature has not been checked. */
  readonly unread: Signed[] = [];
  /** A copy of an order must neither lift a pause nor replace a later order. */
  private readonly read = new Set<string>();

  constructor(
    readonly isTakeover: boolean,
    signals: unknown,
  ) {
    for (const name of Array.isArray(signals) ? signals : []) if (HEARD.includes(name)) this.hear(name);
    for (const name of HEARD) setHandler(defineSignal(name), () => this.hear(name));
    CancellationScope.current().cancelRequested.catch(() => this.hear('cancel'));
    setHandler(defineSignal<[SentRequest?]>(REQUEST_SIGNAL), (sent) => {
      const sealed = signedIn(sent?.signed);
      if (sealed && !this.read.has(sealed.id) && this.unread.length < MOST_CARRIED) this.unread.push(sealed);
    });
    setDefaultSignalHandler(() => {});
    setHandler(defineQuery('status'), shown);
  }

  private hear(name: SignalName): void {
    if (this.isTakeover) {
      this.signals.splice(0, this.signals.push(name) - MOST_CARRIED);
      // The host takes the signals first, so the order would undo this one.
      if (name !== 'resume') this.order = undefined;
    } else if (this.hold !== 'cancelled')
      this.hold = name === 'resume' ? undefined : name === 'cancel' ? 'cancelled' : 'paused';
  }

  /** Gives an ending if the story's first order is refused. */
  async readRequests(): Promise<Ending | undefined> {
    for (const sealed of this.unread.splice(0)) {
      if (this.read.has(sealed.id)) continue;
      const read = await pool('Check a signature').read(sealed);
      const refusal = 'refusal' in read ? read.refusal : this.keep(sealed, read.type);
      showAnswer({ id: sealed.id, refusal });
      if (refusal && !this.order && !this.isTakeover) return { kind: 'refused', message: refusal };
      if (!refusal && !this.isTakeover && !this.hold) showChange({ status: 'queued', reason: null });
    }
    return undefined;
  }

  /** Gives its refusal, if any. */
  private keep(sealed: Signed, type: string): string | undefined {
    this.read.add(sealed.id);
    if (type === 'run' && this.order && this.hold === 'paused') this.hold = undefined;
    if (this.order ? type === 'run' && this.order.type === 'run' : ORDERS.includes(type)) this.order = { sealed, type };
    else if (this.requests.length < MOST_CARRIED) this.requests.push(sealed);
    else return 'Too many requests wait for a worker.';
    return undefined;
  }

  /** Gives nothing if a pause, a cancellation or a request comes first. */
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

export function pooled(input?: PooledInput): Promise<RunResult> {
  const revision = typeof input?.revision === 'number' ? input.revision : undefined;
  const waiting = new Waiting(revision !== undefined, input?.signals);
  const whole = CancellationScope.current();

  function endWith(change: Partial<Posted>): RunResult {
    showChange({ ...change, ...(input?.wasCompleted === true && { status: 'completed', reason: null }) });
    const { status, branch, commit } = shown();
    if (status === 'cancelled' && whole.consideredCancelled) throw new CancelledFailure('The run was cancelled.');
    return { status, branch, commit };
  }

  return CancellationScope.nonCancellable(async () => {
    if (!waiting.isTakeover)
      await condition(() => waiting.unread.length > 0 || waiting.hold === 'cancelled', ORDER_PATIENCE);
    let found: Host | Ending | undefined;
    while (!(found ??= await waiting.readRequests())) {
      const { hold, order } = waiting;
      if (hold) {
        const message = `${hold === 'paused' ? 'Paused' : 'Cancelled'} before a worker took it.`;
        if (hold === 'cancelled') return endWith({ status: hold, reason: { code: hold, message } });
        showChange({ status: hold, reason: { code: hold, message } });
        await condition(() => waiting.hold !== hold || waiting.unread.length > 0);
      } else if (revision !== undefined) found = await waiting.unlessInterrupted(() => findSuccessor(revision));
      else if (order) found = await waiting.unlessInterrupted(() => findHost(order.sealed));
      else waiting.hold = 'cancelled';
    }
    const order = waiting.order?.sealed;
    if ('kind' in found) {
      if (found.kind === 'done') return endWith({ status: 'completed', reason: null, ...found.posted });
      if (order) showAnswer({ id: order.id, refusal: found.message });
      return endWith({ status: 'escalated', reason: { code: 'refused', message: found.message } });
    }

    const { taskQueue: poolQueue, memo } = workflowInfo();
    const { name: host, taskQueue, takeoverMs, version } = found;
    // With its host named, a worker that dies before its first step is taken over from like any other.
    const summary = { ...shown(), host };
    const goOn = makeContinueAsNewFunc<typeof story>({
      workflowType: 'story',
      taskQueue,
      memo: { ...memo, summary, poolQueue, takeoverMs, version },
    });
    // To a run that was on hold, an order to run means "resume".
    const requests = [order ?? [], waiting.requests].flat().map((signed) => ({ signed }));
    return goOn({ story: summary.id, project: String(input?.project ?? ''), signals: waiting.signals }, ...requests);
  });
}
