import { ApplicationFailure, Context } from '@temporalio/activity';
import { ApplicationFailureCategory } from '@temporalio/common';
import { LRUCache } from 'lru-cache';
import { UserError } from '../platform/errors.js';
import { readCheckpoint, type Checkpoint } from '../pool/checkpoint.js';
import { poolEnv } from '../pool/membership.js';
import type { Mirror } from '../pool/mirror.js';
import { LEASES, isPooled, leaseRef, poolKey } from '../pool/names.js';
import type { Ending, PoolActivities, Waiting } from '../pool/protocol.js';
import { sameTenure } from '../pool/worker/lease.js';
import { beginRun, takeOver, type Site } from '../pool/worker/move-in.js';
import { originOf, type Origin } from '../pool/worker/origin.js';
import type { Pool } from '../pool/worker/pool.js';
import { openRequest, refusalOf } from '../pool/worker/requests.js';
import type { Plan } from '../project/plan/plan.js';
import { holdsRun, readState, runDirOf, saveEnv, workflowIdOf } from '../run/folder/store.js';
import type { Order, Signed, RemoteRequest } from '../run/handle/remote-requests.js';
import { readKey } from '../run/handle/shared-key.js';
import { versionOf } from '../run/handle/workflow.js';
import { NOT_YET } from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';
import { postOf } from '../run/view/summary.js';
import { asActivity } from './as-activity.js';

type Ordered = Extract<RemoteRequest, { order: Order }>;

/** Many stories that wait share one look at the remote. */
const RECENT_MS = 3000;

/** Temporal offers the activity again later, perhaps to another worker, and that adds nothing to the history. */
const notYet = (message: string): ApplicationFailure =>
  ApplicationFailure.create({ message, type: NOT_YET, category: ApplicationFailureCategory.BENIGN });

function callerId(): string {
  const id = Context.current().info.workflowExecution?.workflowId ?? '';
  if (isPooled(id)) return id;
  throw new UserError('This is no run of the pool.');
}

/** What the order and the checkpoint settle by themselves, if anything. A takeover has no order. */
function settledBy(wish: Ordered | undefined, state: RunState | undefined): Waiting | Ending | undefined {
  if (wish && wish.type !== 'run') {
    if (state?.revision) return undefined;
    throw new UserError(`${wish.order.id} has no checkpoint on the remote to go on from.`, {
      next: 'Give the command where it ran, or give further work a story with a new id.',
    });
  }
  if (state?.completed) return { kind: 'done', posted: postOf(state) };
  if (!wish?.at || wish.at <= Date.now()) return undefined;
  return { kind: 'waiting', code: 'scheduled', message: 'It waits for its --at.', needs: [], until: wish.at };
}

/** For one repository. Any client of the cluster can call these, so only what is signed is acted on. */
export function poolActivities(pool: Pool, mirror: Mirror, rules: string): PoolActivities {
  const { home, workerSlots } = pool;
  const plans = new LRUCache<string, Plan>({ max: 100 });
  /** The refs as they were when an order was last found to wait. */
  const waited = new LRUCache<string, { refs: string; waiting: Waiting }>({ max: 2000 });

  const checkpointOf = async (id: string): Promise<Checkpoint | undefined> =>
    readCheckpoint(await mirror.git(), await readKey(home), id);

  async function openOrder(sealed: unknown): Promise<Ordered> {
    const wish = await openRequest(home, sealed);
    if ('order' in wish && callerId() === workflowIdOf(poolKey(mirror.repository, wish.order.project), wish.order.id))
      return wish;
    throw new UserError(`This is no order for ${mirror.repository}.`);
  }

  async function survey(sealed: Signed): Promise<{ plan: Plan; origin: Origin | Waiting | Ending }> {
    const { order } = await openOrder(sealed);
    const plan = plans.get(sealed.id) ?? (await mirror.planFor(order));
    plans.set(sealed.id, plan);
    const key = poolKey(mirror.repository, order.project);
    const deliveredAt = async (id: string): Promise<string | null | undefined> =>
      plan.config.history === 'local' ? (await checkpointOf(workflowIdOf(key, id)))?.state.delivered : null;
    return { plan, origin: await originOf(mirror, order, plan, deliveredAt) };
  }

  /** A host that has only been silent still has the run, and its jobs. */
  async function stillHeld({ workflowId, previous }: Site): Promise<RunState | undefined> {
    const dir = runDirOf(home.dir, workflowId) as string;
    const held = await pool.leaseOf(dir).held();
    const isWhole = held && previous && sameTenure(held, previous) && (await holdsRun(dir));
    return isWhole ? readState(dir) : undefined;
  }

  async function moveIn(site: Site, sealed: Signed | null, revision: number): Promise<RunState | Waiting | Ending> {
    const { workflowId, previous } = site;
    const wish = sealed ? await openOrder(sealed) : undefined;
    const settled = settledBy(wish, previous?.state);
    if (settled) return settled;
    // A claim that was withdrawn before the run began binds no later order.
    const isNew = sealed && wish?.type === 'run' && !previous?.state.revision;
    const held = isNew ? undefined : await stillHeld(site);
    if (held) return held;
    if (workerSlots.isWorking(workflowId)) {
      await pool.leaseOf(runDirOf(home.dir, workflowId) as string).giveUp();
      throw notYet('This worker is still ending its earlier work on the run.');
    }
    if (isNew) {
      const { order, allowRed = false, limits } = wish;
      const { plan, origin } = await survey(sealed);
      if (origin.kind !== 'ready') return origin;
      const { kind, ...start } = origin;
      // This clone has a branch that is being delivered before the remote does, which may yet refuse it.
      const key = poolKey(mirror.repository, order.project);
      const pending = start.dependencies?.find(
        ({ id, merged }) => !merged && workerSlots.isWorking(workflowIdOf(key, id)),
      );
      if (pending) throw notYet(`${pending.id} is still being delivered.`);
      const batch = limits && (await pool.batchFor(workflowId, limits));
      return beginRun(site, order.project, plan, { ...start, allowRed, batch }, sealed.id);
    }
    if (previous && previous.state.revision >= revision) return takeOver(site, previous);
    throw new UserError(`${leaseRef(workflowId)} on the remote has been ${previous ? 'set back' : 'deleted'}.`, {
      next: '`storyrun run --pool` goes on from what is there.',
    });
  }

  const claim: PoolActivities['claim'] = async (sealed, revision) => {
    const workflowId = callerId();
    const { settings } = pool;
    if (!settings || !(workerSlots.has(workflowId) || workerSlots.hasRoom()))
      throw notYet('This worker has no free slot.');
    // For as long as it takes: the first clone of a large repository may be slow.
    workerSlots.take(workflowId, Infinity);
    let isClaimed = false;
    try {
      const moved = await pool.leasing.runExclusive(async () => {
        await mirror.fetch();
        const previous = await checkpointOf(workflowId);
        return moveIn({ pool, mirror, workflowId, host: settings.name, previous }, sealed, revision);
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

  const vet: PoolActivities['vet'] = async (sealed, shown) => {
    const wish = await openOrder(sealed);
    await mirror.fetch(shown === null ? 0 : RECENT_MS);
    // With no report in git, only its checkpoint says that a dependency is completed.
    const telling = ['refs/heads', ...(plans.get(sealed.id)?.config.history === 'local' ? [LEASES] : [])];
    const refs = await (await mirror.git()).run(['for-each-ref', '--format=%(objectname) %(refname)', ...telling]);
    const known = waited.get(sealed.id);
    if (known?.refs === refs && known.waiting.message === shown) throw notYet(shown);

    const { state } = (await checkpointOf(callerId())) ?? {};
    const settled = settledBy(wish, state) ?? (state?.revision ? ({ kind: 'ready' } as const) : undefined);
    if (settled) return settled;
    const { origin } = await survey(sealed);
    if (origin.kind !== 'waiting') return origin.kind === 'ready' ? { kind: 'ready' } : origin;
    waited.set(sealed.id, { refs, waiting: origin });
    if (origin.message === shown) throw notYet(shown);
    return origin;
  };

  /** Workers differ in their keys and versions, so a refusal says whose it is. */
  const refusalHere = async (error: unknown): Promise<string> =>
    `The worker ${pool.settings?.name} refuses it. ${await refusalOf(error)}`;
  const orRefusal = <T>(work: () => Promise<T>): Promise<T | Ending> =>
    asActivity(() => work().catch(async (error: unknown) => ({ kind: 'refused', message: await refusalHere(error) })));

  return {
    read: (sealed) =>
      asActivity(() =>
        openRequest(home, sealed).then(
          ({ type }) => ({ type }),
          async (error: unknown) => ({ refusal: await refusalHere(error) }),
        ),
      ),
    vet: (sealed, shown) => orRefusal(() => vet(sealed, shown)),
    claim: (sealed, revision) => orRefusal(() => claim(sealed, revision)),
  };
}
