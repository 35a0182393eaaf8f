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
import { STORY_REQUESTS, signedIn, type Signed } from '../run/handle/remote-requests.js';
import { REQUEST_SIGNAL, type RunResult, type SentRequest, type SignalName } from '../run/protocol.js';
import type { RunMemo } from '../run/view/memo.js';
import { showAnswer, showChange, shown } from './memo.js';
import type { story } from './story.js';

/** The command that starts the workflow sends its request at once, unless it dies. */
const REQUEST_PATIENCE = '1 minute';
const MOST_CARRIED = 20;
const HANDLED_SIGNALS: SignalName[] = ['pause', 'pause-now', 'cancel', 'resume'];

const pool = (summary: string, taskQueue?: string): PoolActivities =>
  proxyActivities<PoolActivities>({
    summary,
    taskQueue,
    startToCloseTimeout: '1 hour',
    heartbeatTimeout: '10 seconds',
    retry: { initialInterval: '500 ms', backoffCoefficient: 1.5, maximumInterval: '10 seconds' },
  });

const claim: PoolActivities['claim'] = (storyRequest, revision) =>
  pool('Wait for a free worker', slotQueueOf(workflowInfo().taskQueue)).claim(storyRequest, revision);

/** Waits for the story's time and its dependencies, and then for a free worker. */
async function findHost(storyRequest: Signed): Promise<Host | Ending> {
  for (let told: string | null = null; ;) {
    let found: Awaited<ReturnType<PoolActivities['vet' | 'claim']>> = await pool('Look at the remote').vet(
      storyRequest,
      told,
    );
    if (found.kind === 'ready') {
      showChange({ status: 'queued', reason: { code: 'no_slot', message: 'It waits for a free worker.' } });
      found = await claim(storyRequest, 0);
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

/**
 * There is no state to apply a request to yet. So this pauses and cancels by itself, and keeps the rest for the worker.
 */
class Waiting {
  readonly signals: SignalName[] = [];
  readonly requests: Signed[] = [];
  storyRequest: { signed: Signed; type: string } | undefined;
  hold: 'paused' | 'cancelled' | undefined;
  /** Requests whose signature has not been checked. */
  readonly unread: Signed[] = [];
  /** A copy of a request must neither lift a pause nor replace a later request. */
  private readonly read = new Set<string>();

  constructor(
    readonly isTakeover: boolean,
    signals: unknown,
  ) {
    for (const name of Array.isArray(signals) ? signals : []) if (HANDLED_SIGNALS.includes(name)) this.onSignal(name);
    for (const name of HANDLED_SIGNALS) setHandler(defineSignal(name), () => this.onSignal(name));
    CancellationScope.current().cancelRequested.catch(() => this.onSignal('cancel'));
    setHandler(defineSignal<[SentRequest?]>(REQUEST_SIGNAL), (sent) => {
      const signed = signedIn(sent?.signed);
      if (signed && !this.read.has(signed.id) && this.unread.length < MOST_CARRIED) this.unread.push(signed);
    });
    setDefaultSignalHandler(() => {});
    setHandler(defineQuery('status'), shown);
  }

  private onSignal(name: SignalName): void {
    if (this.isTakeover) {
      this.signals.splice(0, this.signals.push(name) - MOST_CARRIED);
      // The worker takes the signals first, so a request to run would undo this one.
      if (name !== 'resume') this.storyRequest = undefined;
    } else if (this.hold !== 'cancelled')
      this.hold = name === 'resume' ? undefined : name === 'cancel' ? 'cancelled' : 'paused';
  }

  /** Returns an ending if the story's first request is refused. */
  async readRequests(): Promise<Ending | undefined> {
    for (const signed of this.unread.splice(0)) {
      if (this.read.has(signed.id)) continue;
      const read = await pool('Check a signature').read(signed);
      const refusal = 'refusal' in read ? read.refusal : this.keep(signed, read.type);
      showAnswer({ id: signed.id, refusal });
      if (refusal && !this.storyRequest && !this.isTakeover) return { kind: 'refused', message: refusal };
      if (!refusal && !this.isTakeover && !this.hold) showChange({ status: 'queued', reason: null });
    }
    return undefined;
  }

  /** Returns the request's refusal, if any. */
  private keep(signed: Signed, type: string): string | undefined {
    this.read.add(signed.id);
    if (type === 'run' && this.storyRequest && this.hold === 'paused') this.hold = undefined;
    if (this.storyRequest ? type === 'run' && this.storyRequest.type === 'run' : STORY_REQUESTS.includes(type))
      this.storyRequest = { signed, type };
    else if (this.requests.length < MOST_CARRIED) this.requests.push(signed);
    else return 'Too many requests wait for a worker.';
    return undefined;
  }

  /** Returns nothing if a pause, a cancellation or a request comes first. */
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

  function endWith(change: Partial<RunMemo>): RunResult {
    showChange({ ...change, ...(input?.wasCompleted === true && { status: 'completed', reason: null }) });
    const { status, branch, commit } = shown();
    if (status === 'cancelled' && whole.consideredCancelled) throw new CancelledFailure('The run was cancelled.');
    return { status, branch, commit };
  }

  return CancellationScope.nonCancellable(async () => {
    if (!waiting.isTakeover)
      await condition(() => waiting.unread.length > 0 || waiting.hold === 'cancelled', REQUEST_PATIENCE);
    let found: Host | Ending | undefined;
    while (!(found ??= await waiting.readRequests())) {
      const { hold, storyRequest } = waiting;
      if (hold) {
        const message = `${hold === 'paused' ? 'Paused' : 'Cancelled'} before a worker took it.`;
        if (hold === 'cancelled') return endWith({ status: hold, reason: { code: hold, message } });
        showChange({ status: hold, reason: { code: hold, message } });
        await condition(() => waiting.hold !== hold || waiting.unread.length > 0);
      } else if (revision !== undefined) found = await waiting.unlessInterrupted(() => findSuccessor(revision));
      else if (storyRequest) found = await waiting.unlessInterrupted(() => findHost(storyRequest.signed));
      else waiting.hold = 'cancelled';
    }
    const storyRequest = waiting.storyRequest?.signed;
    if ('kind' in found) {
      if (found.kind === 'done') return endWith({ status: 'completed', reason: null, ...found.posted });
      if (storyRequest) showAnswer({ id: storyRequest.id, refusal: found.message });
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
    // To a run that was on hold, a request to run means "resume".
    const requests = [storyRequest ?? [], waiting.requests].flat().map((signed) => ({ signed }));
    return goOn({ story: summary.id, project: String(input?.project ?? ''), signals: waiting.signals }, ...requests);
  });
}
