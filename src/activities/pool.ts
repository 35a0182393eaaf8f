import { ApplicationFailure, Context } from '@temporalio/activity';
import { ApplicationFailureCategory } from '@temporalio/common';
import { LRUCache } from 'lru-cache';
import { UserError } from '../platform/errors.js';
import { readCheckpoint, type Checkpoint } from '../pool/checkpoint.js';
import { poolEnv } from '../pool/membership.js';
import type { Mirror } from '../pool/mirror.js';
import { LEASES, isPooled, leaseRef, poolKey } from '../pool/names.js';
import type { Ending, PoolActivities, Waiting } from '../pool/protocol.js';
import { beginRun, takeOver, type Claim } from '../pool/worker/claim.js';
import { sameTenure } from '../pool/worker/lease.js';
import { originOf, type Origin } from '../pool/worker/origin.js';
import type { Pool } from '../pool/worker/pool.js';
import { openRequest, refusalMessage } from '../pool/worker/requests.js';
import type { Plan } from '../project/plan/plan.js';
import { holdsRun, readState, runDirOf, saveEnv, workflowIdOf } from '../run/folder/store.js';
import type { PushedStory, RemoteRequest, Signed } from '../run/handle/remote-requests.js';
import { readKey } from '../run/handle/shared-key.js';
import { versionOf } from '../run/handle/workflow.js';
import { NOT_YET } from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';
import { memoOf } from '../run/view/memo.js';
import { asActivity } from './as-activity.js';

type StoryRequest = Extract<RemoteRequest, { order: PushedStory }>;

/** A fetch this recent is reused, so that many waiting stories share one. */
const RECENT_MS = 3000;

/** Temporal offers the activity again later, perhaps to another worker, and that adds nothing to the history. */
const notYet = (message: string): ApplicationFailure =>
  ApplicationFailure.create({ message, type: NOT_YET, category: ApplicationFailureCategory.BENIGN });

function callerId(): string {
  const id = Context.current().info.workflowExecution?.workflowId ?? '';
  if (isPooled(id)) return id;
  throw new UserError('This is no run of the pool.');
}

/** Returns the outcome if the request and the checkpoint decide it without a look at git. A takeover has no request. */
function settledBy(request: StoryRequest | undefined, state: RunState | undefined): Waiting | Ending | undefined {
  if (request && request.type !== 'run') {
    if (state?.revision) return undefined;
    throw new UserError(`${request.order.id} has no checkpoint on the remote to go on from.`, {
      next: 'Give the command where it ran, or give further work a story with a new id.',
    });
  }
  if (state?.completed) return { kind: 'done', posted: memoOf(state) };
  if (!request?.at || request.at <= Date.now()) return undefined;
  return { kind: 'waiting', code: 'scheduled', message: 'It waits for its --at.', needs: [], until: request.at };
}

/**
 * The activities of one repository's pool. Any client of the cluster can call them, so they act only on what is signed.
 */
export function poolActivities(pool: Pool, mirror: Mirror, rules: string): PoolActivities {
  const { home, workerSlots } = pool;
  const plans = new LRUCache<string, Plan>({ max: 100 });
  /** For each waiting request, the refs as they were when it was last checked. */
  const waited = new LRUCache<string, { refs: string; waiting: Waiting }>({ max: 2000 });

  const checkpointOf = async (id: string): Promise<Checkpoint | undefined> =>
    readCheckpoint(await mirror.git(), await readKey(home), id);

  async function openStoryRequest(signed: unknown): Promise<StoryRequest> {
    const request = await openRequest(home, signed);
    if (
      'order' in request &&
      callerId() === workflowIdOf(poolKey(mirror.repository, request.order.project), request.order.id)
    )
      return request;
    throw new UserError(`This is no request for ${mirror.repository}.`);
  }

  async function survey(signed: Signed): Promise<{ plan: Plan; origin: Origin | Waiting | Ending }> {
    const { order } = await openStoryRequest(signed);
    const plan = plans.get(signed.id) ?? (await mirror.planFor(order));
    plans.set(signed.id, plan);
    const key = poolKey(mirror.repository, order.project);
    const deliveredAt = async (id: string): Promise<string | null | undefined> =>
      plan.config.history === 'local' ? (await checkpointOf(workflowIdOf(key, id)))?.state.delivered : null;
    return { plan, origin: await originOf(mirror, order, plan, deliveredAt) };
  }

  /** A worker that was only silent for a while still has the run and its jobs. */
  async function stillHeld({ workflowId, previous }: Claim): Promise<RunState | undefined> {
    const dir = runDirOf(home.dir, workflowId) as string;
    const held = await pool.leaseOf(dir).held();
    const isWhole = held && previous && sameTenure(held, previous) && (await holdsRun(dir));
    return isWhole ? readState(dir) : undefined;
  }

  async function claimRun(
    claimed: Claim,
    signed: Signed | null,
    revision: number,
  ): Promise<RunState | Waiting | Ending> {
    const { workflowId, previous } = claimed;
    const request = signed ? await openStoryRequest(signed) : undefined;
    const settled = settledBy(request, previous?.state);
    if (settled) return settled;
    // A claim that was withdrawn before the run began has no effect on a later request.
    const isNew = signed && request?.type === 'run' && !previous?.state.revision;
    const held = isNew ? undefined : await stillHeld(claimed);
    if (held) return held;
    if (workerSlots.isWorking(workflowId)) {
      await pool.leaseOf(runDirOf(home.dir, workflowId) as string).giveUp();
      throw notYet('This worker is still ending its earlier work on the run.');
    }
    if (isNew) {
      const { order, allowRed = false, limits } = request;
      const { plan, origin } = await survey(signed);
      if (origin.kind !== 'ready') return origin;
      const { kind, ...start } = origin;
      // This clone has a branch that is being delivered before the remote does, which may yet refuse it.
      const key = poolKey(mirror.repository, order.project);
      const pending = start.dependencies?.find(
        ({ id, merged }) => !merged && workerSlots.isWorking(workflowIdOf(key, id)),
      );
      if (pending) throw notYet(`${pending.id} is still being delivered.`);
      const batch = limits && (await pool.batchFor(workflowId, limits));
      return beginRun(claimed, order.project, plan, { ...start, allowRed, batch }, signed.id);
    }
    if (previous && previous.state.revision >= revision) return takeOver(claimed, previous);
    throw new UserError(`${leaseRef(workflowId)} on the remote has been ${previous ? 'set back' : 'deleted'}.`, {
      next: '`storyrun run --pool` goes on from what is there.',
    });
  }

  const claim: PoolActivities['claim'] = async (signed, revision) => {
    const workflowId = callerId();
    const { settings } = pool;
    if (!settings || !(workerSlots.has(workflowId) || workerSlots.hasRoom()))
      throw notYet('This worker has no free slot.');
    // The slot is held with no time limit, since the first clone of a large repository may be slow.
    workerSlots.take(workflowId, Infinity);
    let isClaimed = false;
    try {
      const moved = await pool.leasing.runExclusive(async () => {
        await mirror.fetch();
        const previous = await checkpointOf(workflowId);
        return claimRun({ pool, mirror, workflowId, host: settings.name, previous }, signed, revision);
      });
      if (!('where' in moved)) return moved;
      await saveEnv(moved.where.dir, await poolEnv(home));
      workerSlots.take(workflowId);
      isClaimed = true;
      const takeoverMs = settings.takeover_seconds * 1000;
      return {
        kind: 'claimed',
        host: { name: settings.name, taskQueue: home.taskQueue, takeoverMs, version: versionOf(rules, moved) },
      };
    } catch (error) {
      throw error instanceof ApplicationFailure && error.type === 'LeaseLost' ? notYet('Another was first.') : error;
    } finally {
      if (!isClaimed) workerSlots.free(workflowId);
    }
  };

  const vet: PoolActivities['vet'] = async (signed, shown) => {
    const request = await openStoryRequest(signed);
    await mirror.fetch(shown === null ? 0 : RECENT_MS);
    // With no report in git, only its checkpoint says that a dependency is completed.
    const telling = ['refs/heads', ...(plans.get(signed.id)?.config.history === 'local' ? [LEASES] : [])];
    const refs = await (await mirror.git()).run(['for-each-ref', '--format=%(objectname) %(refname)', ...telling]);
    const known = waited.get(signed.id);
    if (known?.refs === refs && known.waiting.message === shown) throw notYet(shown);

    const { state } = (await checkpointOf(callerId())) ?? {};
    const settled = settledBy(request, state) ?? (state?.revision ? ({ kind: 'ready' } as const) : undefined);
    if (settled) return settled;
    const { origin } = await survey(signed);
    if (origin.kind !== 'waiting') return origin.kind === 'ready' ? { kind: 'ready' } : origin;
    waited.set(signed.id, { refs, waiting: origin });
    if (origin.message === shown) throw notYet(shown);
    return origin;
  };

  /** Workers differ in their keys and versions, so a refusal says whose it is. */
  const refusalHere = async (error: unknown): Promise<string> =>
    `The worker ${pool.settings?.name} refuses it. ${await refusalMessage(error)}`;
  const orRefusal = <T>(work: () => Promise<T>): Promise<T | Ending> =>
    asActivity(() => work().catch(async (error: unknown) => ({ kind: 'refused', message: await refusalHere(error) })));

  return {
    read: (signed) =>
      asActivity(() =>
        openRequest(home, signed).then(
          ({ type }) => ({ type }),
          async (error: unknown) => ({ refusal: await refusalHere(error) }),
        ),
      ),
    vet: (signed, shown) => orRefusal(() => vet(signed, shown)),
    claim: (signed, revision) => orRefusal(() => claim(signed, revision)),
  };
}
