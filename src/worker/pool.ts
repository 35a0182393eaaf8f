import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, type ActivitySlotInfo, type CustomSlotSupplier, type WorkerOptions } from '@temporalio/worker';
import { poolActivities } from '../activities/pool.js';
import { log } from '../engine/logs.js';
import { messageOf } from '../platform/errors.js';
import type { Mirror } from '../pool/mirror.js';
import { queueOf } from '../pool/names.js';
import { slotQueueOf } from '../pool/protocol.js';
import type { Pool } from '../pool/worker/pool.js';
import { SilentHosts, requeueWaiting } from '../pool/worker/takeover.js';
import type { WorkflowAccess } from '../run/handle/workflow.js';

const SETTINGS_POLL_MS = 2000;
const ROOM_POLL_MS = 200;
const LONGEST_LEASE_POLL_MS = 30_000;

/** Makes the worker poll for a run only while it has a free slot, so that waiting runs stay in Temporal's queue. */
const whileThereIsRoom = ({ workerSlots }: Pool): CustomSlotSupplier<ActivitySlotInfo> => ({
  type: 'custom',
  async reserveSlot(_context, signal) {
    while (!workerSlots.hasRoom()) await sleep(ROOM_POLL_MS, undefined, { signal });
    return {};
  },
  tryReserveSlot: () => null,
  markSlotUsed() {},
  releaseSlot() {},
});

type Shared = Omit<WorkerOptions, 'taskQueue' | 'activities'>;

/** Serves one repository, and returns the function that stops that. */
async function serve(pool: Pool, mirror: Mirror, shared: Shared, engine: WorkflowAccess): Promise<() => Promise<void>> {
  const { claim, ...activities } = poolActivities(pool, mirror, engine.rules);
  const taskQueue = queueOf(mirror.repository);
  await requeueWaiting(engine, taskQueue);
  const {
    workflowBundle,
    maxConcurrentActivityTaskExecutions,
    maxConcurrentWorkflowTaskExecutions,
    ...withoutWorkflows
  } = shared;
  const few = { type: 'fixed-size', numSlots: 2 } as const;
  const main = await Worker.create({ ...shared, taskQueue, activities });
  const claimer = await Worker.create({
    ...withoutWorkflows,
    taskQueue: slotQueueOf(taskQueue),
    activities: { claim },
    maxConcurrentActivityTaskPolls: 1,
    tuner: {
      activityTaskSlotSupplier: whileThereIsRoom(pool),
      workflowTaskSlotSupplier: few,
      localActivityTaskSlotSupplier: few,
      nexusTaskSlotSupplier: few,
    },
  }).catch(async (error: unknown) => {
    // A worker frees its threads and its hold on the connection only when it has run and shut down.
    await main.runUntil(Promise.resolve()).catch(() => {});
    throw error;
  });
  const workers = [main, claimer];
  const running = workers.map((worker) =>
    worker.run().catch((error: unknown) => log(`Stopped serving ${mirror.repository}: ${messageOf(error)}`)),
  );
  log(`Serves ${mirror.repository} on ${taskQueue}.`);
  return async () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    await Promise.all(running);
  };
}

/** Repeats `work` until `signal` aborts, and logs each new error once. */
async function repeat(work: () => Promise<void>, pauseMs: () => number, signal: AbortSignal): Promise<void> {
  for (let last = ''; !signal.aborted; await sleep(pauseMs(), undefined, { signal }).catch(() => {})) {
    const trouble = await work().then(() => '', messageOf);
    if (trouble && trouble !== last) log(`The pool: ${trouble}`);
    last = trouble;
  }
}

/** Polls the queues of the repositories that `pool.yaml` lists, as it changes, until `signal` aborts. */
export async function servePool(
  pool: Pool,
  shared: Shared,
  engine: WorkflowAccess,
  signal: AbortSignal,
): Promise<void> {
  const served = new Map<Mirror, () => Promise<void>>();
  const followSettings = async (): Promise<void> => {
    const mirrors = await pool.load();
    for (const [mirror, stop] of served) if (!mirrors.includes(mirror) && served.delete(mirror)) await stop();
    for (const mirror of mirrors)
      if (!served.has(mirror)) served.set(mirror, await serve(pool, mirror, shared, engine));
  };
  const watchLeases = async (): Promise<void> => {
    if (!pool.isLoaded) return;
    for (const id of await pool.dropLost()) log(`${id} is no longer this worker's. Its jobs here are stopped.`);
    await pool.removeOld();
  };
  const leasePollMs = (): number =>
    Math.min((pool.settings?.takeover_seconds ?? Infinity) * 1000, LONGEST_LEASE_POLL_MS);
  const silentHosts = new SilentHosts(engine);
  const takeOver = async (): Promise<void> => {
    const queues = [...served.keys()].map(({ repository }) => queueOf(repository));
    if (!pool.settings || queues.length === 0) return;
    for (const id of await silentHosts.moveRuns(queues, pool.settings.takeover_seconds * 1000))
      log(`The worker of ${id} is silent, so it goes back to the pool.`);
  };
  void repeat(takeOver, () => leasePollMs() / 2, signal);
  // This is not waited for, since it may be in a fetch that hangs.
  void repeat(watchLeases, leasePollMs, signal);
  await repeat(followSettings, () => SETTINGS_POLL_MS, signal);
  await Promise.all([...served.values()].map((stop) => stop()));
}
