import { Client } from '@temporalio/client';
import {
  DefaultLogger,
  GracefulShutdownPeriodExpiredError,
  Runtime,
  Worker,
  makeTelemetryFilterString,
} from '@temporalio/worker';
import { takeUpRuns, watchForTerminations } from '../activities/host/restart-workflows.js';
import { keepDelivering } from '../activities/outbound.js';
import { resumeSchedules } from '../activities/schedules.js';
import { StoryQueues } from '../batch/queue.js';
import { thisProcess } from '../engine/claims.js';
import { connectWhenUp } from '../engine/connect.js';
import { log } from '../engine/logs.js';
import { metricsOptions } from '../engine/metrics.js';
import { offerSearchAttributes } from '../engine/namespace.js';
import { readRecord, writeRecord } from '../engine/records.js';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { packagePath, thisBuild } from '../platform/package.js';
import { Pool } from '../pool/worker/pool.js';
import { runCodec } from '../run/folder/codec.js';
import { RunHandle } from '../run/handle/workflow.js';
import { SuiteSlots } from '../run/steps/suite-slots.js';
import { createActivities } from './activities.js';
import { keepFreeingDisk } from './free-disk.js';
import { replaceLeftovers } from './leftovers.js';
import { servePool } from './pool.js';

/** The caller holds the `worker` claim. Returns after SIGTERM or SIGINT; running jobs are left alone. */
export async function runWorker(home: Home, onReady?: () => void): Promise<void> {
  const level = process.env.STORYRUN_DEBUG ? 'DEBUG' : 'WARN';
  const filter = makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' });
  const metrics = readRecord(home, 'settings')?.metrics;
  Runtime.install({
    logger: new DefaultLogger(level),
    telemetryOptions: { logging: { filter, forward: {} }, ...metricsOptions(metrics) },
    shutdownSignals: [],
  });

  const build = thisBuild();
  const { target, native, connection } = await connectWhenUp(home);
  const { namespace } = target;
  const dataConverter = { payloadCodecs: [runCodec(home)] };
  const client = new Client({ connection, namespace, dataConverter });
  const engine = { home, client, rules: build.workflows };
  const queues = new StoryQueues({ home, client, syncRun: (run) => new RunHandle(engine, run).sync() });
  const pool = new Pool(home);
  // The pool is loaded before any step is asked for. `servePool` reports settings that are bad.
  await pool.load().catch(() => {});
  const shared = {
    connection: native,
    namespace,
    dataConverter,
    workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') },
    // A cancellation arrives only in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '1s',
    // After a crash, this is how long a run waits for the dead worker.
    stickyQueueScheduleToStartTimeout: '1s',
    // An activity mostly watches a job, and runs have limits of their own.
    maxConcurrentActivityTaskExecutions: 1000,
    // By default every paused run would stay in memory. Its short history is replayed when it wakes.
    maxCachedWorkflows: 30,
    // They share one thread, so more at once only take memory.
    maxConcurrentWorkflowTaskExecutions: 10,
    shutdownForceTime: '3s',
  } as const;
  const searchAttributes = await offerSearchAttributes(connection, namespace);
  const activities = createActivities({
    ...engine,
    searchAttributes,
    queues,
    pool,
    suiteSlots: new SuiteSlots(home),
  });
  const cannotTakeUp = (what: string, error: unknown): void => log(`Cannot take up ${what}: ${messageOf(error)}`);
  const [worker, wakeRuns] = await Promise.all([
    Worker.create({ ...shared, taskQueue: home.taskQueue, activities }),
    takeUpRuns(engine, queues, cannotTakeUp),
    replaceLeftovers(engine, cannotTakeUp),
  ]);

  const running = worker.run().catch((error: unknown) => {
    if (!(error instanceof GracefulShutdownPeriodExpiredError)) throw error;
  });
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signal, () => stopping.abort());
    process.on(signal, () => worker.getState() === 'RUNNING' && worker.shutdown());
  }
  const announce = async (): Promise<void> => {
    await writeRecord(home, 'worker', { process: thisProcess(), target: target.key, build });
    log(`Worker ${build.version} (pid ${process.pid}) polls ${home.taskQueue} at ${target.address}.`);
    if (metrics) log(`Its metrics are at http://${metrics}/metrics.`);
    onReady?.();
    void keepDelivering(engine, stopping.signal, cannotTakeUp);
    void keepFreeingDisk(home.dir, stopping.signal);
    await wakeRuns();
    void watchForTerminations(engine, stopping.signal, cannotTakeUp);
    await resumeSchedules(engine, cannotTakeUp);
  };
  await Promise.all([running, announce(), servePool(pool, shared, engine, stopping.signal)]);
}
