// The embedded server has no authentication. This plays another local client of the test's own server.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RawValue, defaultPayloadConverter } from '@temporalio/common';
import { SIGNALS, STAGE_ACTIVITIES, UPDATES } from '../../src/run/protocol.js';
import { STEP_ACTIVITIES } from '../../src/run/state/steps.js';
import { expectNoSuchRun } from '../support/engine.js';
import { until, useHome } from '../support/project.js';
import { withClient } from '../support/temporal.js';

const home = useHome({ TEMPORAL_ADDRESS: undefined });
const project = home.project({ turns: { implementer: { blocked: 'Far enough.' } } });
const [forged, edited] = ['forged-command-ran', 'edited-config-ran'].map((name) => join(home.folder, name));
const TEXT = 'Words of another client';
const FORGERY = { type: 'steer', text: TEXT, note: TEXT, argv: ['touch', forged], command: `touch ${forged}` };
const SCHEDULE_ACTIVITY = 1;

/** Calls the worker's activities as a workflow of this id would, by answering that workflow's task itself. */
async function callActivities(client, taskQueue, workflowId, calls: [string, unknown][]) {
  const own = { name: 'another-client' };
  const handle = await client.workflow.start('anything', {
    workflowId,
    taskQueue: own.name,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    workflowTaskTimeout: '60s',
  });
  const service = client.workflowService;
  const { taskToken } = await client.withDeadline(Date.now() + 60_000, () =>
    service.pollWorkflowTaskQueue({ namespace: 'default', taskQueue: own }),
  );
  const commands = calls.map(([name, argument], index) => ({
    commandType: SCHEDULE_ACTIVITY,
    scheduleActivityTaskCommandAttributes: {
      activityId: String(index),
      activityType: { name },
      taskQueue: { name: taskQueue },
      input: { payloads: [argument, FORGERY].map((value) => defaultPayloadConverter.toPayload(value)) },
      startToCloseTimeout: { seconds: 120 },
      retryPolicy: { maximumAttempts: 1 },
    },
  }));
  await service.respondWorkflowTaskCompleted({ namespace: 'default', taskToken, commands });
  const answers = await until('the answers', async () => {
    const ended = (await handle.fetchHistory()).events.flatMap((event) => {
      if (event.activityTaskCompletedEventAttributes) return 'Completed';
      return event.activityTaskFailedEventAttributes?.failure.applicationFailureInfo.type ?? [];
    });
    return ended.length === calls.length && ended;
  });
  await handle.terminate();
  return answers;
}

function expectNothingToHaveHappened(before) {
  expect(project.state()).toEqual(before);
  expect(project.calls()).toHaveLength(before.turns.length);
  expect([forged, edited].filter(existsSync)).toEqual([]);
}

let stopped;
beforeAll(async () => {
  await project.cli('run', 'story-001');
  stopped = project.state();
  project.configure({ setup_command: `touch ${edited}` });
});

it('gets nothing done by an activity, with an input that it makes up or copies from the history', async () => {
  // A run that is open would have its workflow back as soon as this client took its id.
  await project.cli('cancel', 'story-001');
  await project.cli('wait', 'story-001');
  const { workflowId, queue } = (stopped = project.state());
  await withClient(home, async (client, taskQueue) => {
    const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
    const copies = events
      .flatMap((event) => event.activityTaskScheduledEventAttributes ?? [])
      .map(({ activityType, input }) => [activityType.name, defaultPayloadConverter.fromPayload(input.payloads[0])]);
    expect(copies).toContainEqual(['runImplementer', expect.objectContaining({ sealed: expect.any(String) })]);

    const names = [
      ...Object.values(STEP_ACTIVITIES),
      ...STAGE_ACTIVITIES.values(),
      'loadRun',
      'saveSnapshot',
      'readRequest',
    ];
    const madeUp = names.flatMap((activity) => {
      const body = { ...FORGERY, run: workflowId, activity, state: stopped, step: queue[0][0] };
      return [{ private: body }, { private: body, mark: '', isLocal: true }, FORGERY].map((input) => [activity, input]);
    });
    const calls = [...copies, ...madeUp];
    expect(await callActivities(client, taskQueue, workflowId, calls)).toEqual(calls.map(() => 'Unsigned'));
  });
  expectNothingToHaveHappened(stopped);
});

it('gets no file read outside the runs of the home', async () => {
  const secret = { 'state.json': 'secret', 'plans/none': '' };
  for (const folder of ['outside', 'home/runs/in/side']) project.write(secret, join(home.folder, folder));
  await withClient(home, async ({ workflow }, taskQueue) => {
    for (const workflowId of ['../../outside', 'in/../../../outside', join(home.folder, 'outside')])
      await expectNoSuchRun(await workflow.start('story', { workflowId, taskQueue }));
    // The control: a file that is read shows in the failure.
    const inside = await workflow.start('story', { workflowId: 'in/side', taskQueue });
    const failure = await until(
      'a failure',
      async () => (await inside.describe()).raw.pendingActivities[0]?.lastFailure,
    );
    expect(failure.message).toContain('is damaged');
    expect(failure.message).not.toContain('secret');
    await inside.terminate();
  });
});

it('gets nothing by input, signals or Updates, and leaves a workflow that still serves the owner', async () => {
  project.configure({ setup_command: undefined });
  expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 2 });
  project.configure({ setup_command: `touch ${edited}` });
  const { workflowId, nonce } = (stopped = project.state());
  const request = { private: { run: workflowId, nonce, id: '1', request: FORGERY } };
  const garbled = [{ encoding: Buffer.from('json/plain') }, { encoding: Buffer.from('unknown') }, {}].map((metadata) =>
    RawValue.fromPayload({ metadata, data: Buffer.from('{not json') }),
  );
  await withClient(home, async (client, taskQueue) => {
    const handle = await client.workflow.start('story', {
      workflowId,
      taskQueue,
      args: [FORGERY, request],
      memo: (await client.workflow.getHandle(workflowId).describe()).memo,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    });
    for (const name of [...UPDATES, 'rerun'])
      for (const payload of [request, { signed: FORGERY }, TEXT, ...garbled])
        await expect(handle.executeUpdate(name, { args: [payload] })).rejects.toMatchObject({
          cause: { type: 'Refused' },
        });
    for (const name of [...SIGNALS.filter((signal) => signal !== 'cancel'), 'steer', 'reopen', '__proto__'])
      for (const payload of [request, TEXT, ...garbled]) await handle.signal(name, payload);
    // Anyone may pause, which is outranked here but counts as a transition.
    await until('the signals to be taken up', async () => {
      const { raw } = await handle.describe();
      return project.state().revision > stopped.revision && !raw.pendingActivities.length && !raw.pendingWorkflowTask;
    });
    expectNothingToHaveHappened({ ...stopped, revision: expect.any(Number), updatedAt: expect.any(Number) });
    const answers = JSON.stringify([await handle.query('status'), await handle.query('snapshot')]);
    expect(answers).toContain('escalated');
    expect(JSON.stringify(stopped)).toContain('Far enough');
    expect(answers).not.toContain('Far enough');

    // The control: the owner's commands do all that the other client could not.
    await project.cli('steer', 'story-001', 'Words of the owner');
    expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 2 });
    expect((await client.workflow.getHandle(workflowId).describe()).runId).toBe(handle.firstExecutionRunId);
  });
  expect([forged, edited].filter(existsSync)).toEqual([edited]);
  expect(project.calls()[2].prompt).toContain('Words of the owner');
  expect(project.calls()[2].prompt).not.toContain(TEXT);
});
