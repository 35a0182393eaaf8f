// A worker with the real workflows, codec and retry rules, whose steps take their outcomes from the simulator.
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { asActivity } from '../../src/activities/as-activity.js';
import { runStep } from '../../src/activities/run-step.js';
import { packagePath } from '../../src/platform/package.js';
import { Mask } from '../../src/platform/secrets/mask.js';
import { runCodec } from '../../src/run/folder/codec.js';
import { STAGE_ACTIVITIES, inputOf } from '../../src/run/protocol.js';
import { holdOf } from '../../src/run/state/status.js';
import { STEP_ACTIVITIES } from '../../src/run/state/steps.js';
import { Simulator, newState } from '../story/simulator.js';
import { until } from '../support/project.js';
import { testerFirst } from '../support/sample.js';

const home = { dir: mkdtempSync(join(tmpdir(), 'storyrun-workflows-')), taskQueue: randomUUID() };
const runs = new Map<string, FakeRun>();
let owner: Client;
/** Another client of the server, such as Temporal's UI. */
export let stranger: Client;

export const valueOf = (payload) => payload && defaultPayloadConverter.fromPayload(payload);

class FakeRun {
  readonly id = `slugs/${randomUUID()}`;
  readonly dir = join(home.dir, 'runs', this.id);
  readonly simulator: Simulator;
  /** As last written. */
  snapshot = newState({ workflowId: this.id });
  loads = 0;
  /** Called before a step. It may wait or throw, and what it gives stands for the outcome. */
  beforeStep: (step) => unknown = () => {};
  beforeRequest: () => void = () => {};
  readonly #outcomes = new Map();

  constructor(script, settings) {
    this.simulator = new Simulator(script, settings);
    mkdirSync(join(this.dir, 'plans'), { recursive: true });
    runs.set(this.id, this);
  }

  readonly steps = {
    do: async ({ state, step }) => {
      if (this.#outcomes.has(step.id)) return { event: this.#outcomes.get(step.id), isNew: false };
      const given = await this.beforeStep(step);
      Object.assign(this.simulator, { state, now: Date.now() });
      const event = { activeMs: 0, ...(given ?? this.simulator.outcomeOf(step)), step: step.id };
      if (!given) this.#outcomes.set(step.id, event);
      return { event, isNew: true };
    },
  };
  isStopped = () => false;
  maskIfKnown = async () => new Mask([]);

  get turns() {
    return testerFirst(this.simulator.turns);
  }
  get handle() {
    return stranger.workflow.getHandle(this.id);
  }

  async start(input = {}) {
    const args = [{ ...inputOf(this.snapshot), ...input }];
    await stranger.workflow.start('story', { workflowId: this.id, taskQueue: home.taskQueue, args });
    return this;
  }

  /** As the home's owner sends it. */
  send(request, id = randomUUID(), until = undefined) {
    const args = [{ private: { run: this.id, nonce: this.snapshot.nonce, id, request, until } }] as [object];
    return owner.workflow.getHandle(this.id).executeUpdate(request.type, { args });
  }
  resume() {
    return this.send({ type: 'resume', plan: 'p', changes: [], rework: false });
  }

  holds(code: string) {
    return until(code, async () => holdOf(this.snapshot)?.code === code && (await this.handle.query('status')).reason);
  }

  async events() {
    return (await this.handle.fetchHistory()).events;
  }

  /** The activities that have ended, in the order they were asked for, as a stranger sees them. */
  async activities() {
    const events = await this.events();
    const about = (kind, { eventId }) =>
      events.find((event) => String(event[kind]?.scheduledEventId) === String(eventId))?.[kind];
    return events
      .filter((event) => event.activityTaskScheduledEventAttributes)
      .map((event) => ({
        type: event.activityTaskScheduledEventAttributes.activityType.name,
        attempt: about('activityTaskStartedEventAttributes', event)?.attempt,
        result: valueOf(about('activityTaskCompletedEventAttributes', event)?.result.payloads[0]),
        failure: about('activityTaskFailedEventAttributes', event)?.failure,
      }));
  }
}

export const fakeRun = (script = {}, settings = {}) => new FakeRun(script, settings);

const activity = (work) => (payload) =>
  asActivity(async (attempt) => {
    const input = payload.private;
    const { clear, answer } = (await work(runs.get(input.run), input, attempt)) ?? {};
    return answer && { ...clear, private: { ...answer, run: input.run, ticket: input.ticket } };
  });

const step = activity((run, input, attempt) =>
  runStep({ client: owner } as never, { run, ...run.steps }, input, attempt),
);
const activities = {
  ...Object.fromEntries([...Object.values(STEP_ACTIVITIES), ...STAGE_ACTIVITIES.values()].map((name) => [name, step])),
  loadRun: activity((run, { runId }) => {
    run.loads++;
    const past = run.snapshot.revision === 0 ? { expired: 0 } : undefined;
    return { answer: { state: run.snapshot, plan: run.simulator.plan, execution: runId, past, requests: [] } };
  }),
  saveSnapshot: activity((run, { state }) => void (run.snapshot = state)),
  checkQueue: activity(() => {}),
  readRequest: activity((run, { request }) => (run.beforeRequest(), { answer: { request } })),
  cancelWorkflow: activity((run) => run.handle.cancel().then(() => {})),
};

const dataConverter = { payloadCodecs: [runCodec(home as never)] };
const workflowBundle = { codePath: packagePath('dist/workflow-bundle.js') };
let connection: Connection, native: NativeConnection;
let stopWorker = async () => {};

/** The new worker knows each workflow only from its history. */
export async function restartWorker() {
  await stopWorker();
  const worker = await Worker.create({
    connection: native,
    taskQueue: home.taskQueue,
    dataConverter,
    activities,
    workflowBundle,
    maxHeartbeatThrottleInterval: '1s',
    stickyQueueScheduleToStartTimeout: '1s',
  });
  const running = worker.run();
  stopWorker = () => (worker.shutdown(), running);
}

/** For each of the first `count` runs so far, the error of replaying its history, if any. */
export async function replay({ change = (code) => code, count = Infinity } = {}) {
  const histories = await Promise.all(
    [...runs.values()]
      .slice(0, count)
      .map(async (run) => ({ workflowId: run.id, history: await run.handle.fetchHistory() })),
  );
  const options = { dataConverter, workflowBundle: { code: change(readFileSync(workflowBundle.codePath, 'utf8')) } };
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(options, histories)) errors.push(error?.name);
  return errors;
}

beforeAll(async () => {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    telemetryOptions: { logging: { forward: {}, filter: 'OFF' } },
    shutdownSignals: [],
  });
  const address = process.env.STORYRUN_TEST_ADDRESS;
  [connection, native] = await Promise.all([
    Connection.connect({ address, connectTimeout: '60s' }),
    NativeConnection.connect({ address }),
  ]);
  [owner, stranger] = [new Client({ connection, dataConverter }), new Client({ connection })];
  await restartWorker();
});

afterAll(async () => {
  await stopWorker();
  await Promise.all([native.close(), connection.close()]);
  rmSync(home.dir, { recursive: true });
});
