// The `outbound` workflow under the engine's real worker.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { openHome } from '../../src/platform/home.js';
import { fakeGitHub } from '../support/github.js';
import { until, useHome } from '../support/project.js';
import { startWebhook } from '../support/webhook.js';

const home = useHome({ GH_TOKEN: 'dummy-token' });
const connection = Connection.lazy({ address: process.env.STORYRUN_TEST_ADDRESS });
const client = new Client({ connection });
const { taskQueue } = await openHome(home.dir);
const [hub, webhook] = await Promise.all([fakeGitHub(), startWebhook([503])]);
afterAll(() => (hub.stop(), webhook.close(), connection.close()));

const finding = {
  body: 'It matters.',
  category: 'robustness',
  severity: 2,
  confidence: 'high',
  paths: ['src/slug.js'],
};
const project = home.project({
  config: { tracker: 'github', github: { repository: 'acme/shop', api_url: hub.url }, sync_retry_seconds: 600 },
  turns: { inspector: { outputs: { 'findings.json': { findings: [] } } } },
});

async function addBrief(title) {
  const file = join(home.folder, 'finding.json');
  writeFileSync(file, JSON.stringify({ ...finding, title }));
  expect(await project.cli('briefs', '--add', file)).toMatchObject({ exitCode: 0 });
}
const briefs = () => client.workflow.getHandle(`briefs/${readdirSync(join(home.dir, 'outbox'))[0]}/${taskQueue}`);
const failingActivity = () =>
  until('a failed attempt', async () =>
    (await briefs().describe()).raw.pendingActivities.find((one) => one.lastFailure),
  );
const textOf = async (handle) =>
  JSON.stringify(await handle.fetchHistory()).replace(/"data":"([^"]*)"/g, (_all, data) => atob(data));

async function listed(prefix) {
  const found = [];
  for await (const one of client.workflow.list({ query: `TaskQueue = '${taskQueue}'` })) found.push(one);
  return found.filter(({ workflowId }) => workflowId.startsWith(prefix));
}

it("retries briefs by the activity's policy, which only `sync` cuts short", async () => {
  hub.faults.push({ on: 'POST /issues', answer: 429, headers: { 'retry-after': '0' }, message: 'Slow down' });
  await addBrief('Leak');
  const activity = await failingActivity();
  expect(activity.activityType.name).toBe('deliverBriefs');
  expect(Number(activity.activityOptions.retryPolicy.initialInterval.seconds)).toBe(600);
  const [{ next_try_at, problem }] = (await project.cli('briefs', '--json')).json;
  expect(Number(activity.nextAttemptScheduleTime.seconds)).toBeCloseTo(Date.parse(next_try_at) / 1000, -1);
  expect([problem, JSON.stringify(activity)].map((text) => text.includes('Slow down'))).toEqual([true, false]);

  await briefs().signal('look');
  await until('another attempt', async () => (await failingActivity()).activityId !== activity.activityId);
  expect(hub.writes()).toHaveLength(1);
  expect((await project.cli('sync', '--json')).json.filed).toHaveLength(1);
  expect([await briefs().result(), hub.issues.length]).toEqual([{ status: 'delivered' }, 1]);
});

it('has no workflow for learning that an issue is closed, and one for a notice, which it retries', async () => {
  hub.issues[0].state = 'closed';
  const { runId } = await briefs().describe();
  project.configure({ notify: { webhook: webhook.url } });
  expect(await project.cli('inspect', 'src')).toMatchObject({ exitCode: 0 });
  await until('the closure', async () => (await project.cli('briefs', '--json')).json.length === 0);
  expect((await briefs().describe()).runId).toBe(runId);

  const { workflowId, type } = await until('the notice', async () => (await listed('notice/'))[0]);
  const notice = client.workflow.getHandle(workflowId);
  expect([type, await notice.result(), webhook.received.length]).toEqual(['outbound', { status: 'delivered' }, 2]);
  const history = await textOf(notice);
  expect(history).toMatch(/sendNotice[^]*TryLater[^]*delivered/);
  for (const text of ['T0K3N', 'inspect-001', home.folder, process.cwd()]) expect(history).not.toContain(text);
});

it('fails for what only a person can fix, and keeps the cause out of history', async () => {
  hub.faults.push({ on: 'POST /issues', answer: 422, message: 'Validation Failed' });
  await addBrief('Race');
  await expect(briefs().result()).rejects.toMatchObject({
    cause: { cause: { type: 'NeedsPerson', nonRetryable: true } },
  });
  const [history, { stdout }] = [await textOf(briefs()), await project.cli('briefs')];
  for (const text of ['Race', 'Validation Failed'])
    expect([stdout.includes(text), history.includes(text)]).toEqual([true, false]);
  expect(history).not.toContain(process.cwd());
});

it('takes no path from an id', async () => {
  const run = (workflowId) =>
    client.workflow.execute('outbound', { workflowId: `${workflowId}/${taskQueue}`, taskQueue });
  expect(await run('pull-request/no-project/no-run')).toEqual({ status: 'not-needed' });
  for (const id of ['briefs/..', 'notice/../../runs', 'pull-request/../outbox'])
    await expect(run(id)).rejects.toMatchObject({ cause: { type: 'NoSuchDelivery' } });
});

it('ends or replaces what an earlier worker left, and goes on with its work', async () => {
  hub.faults.push({ on: 'POST /issues', answer: 429, headers: { 'retry-after': '0' } });
  await addBrief('Stall');
  await failingActivity();
  const { runId } = await briefs().describe();
  await project.cli('down');

  const start = (type, workflowId = `${type}-${taskQueue}`) => client.workflow.start(type, { workflowId, taskQueue });
  const retired = await Promise.all(['sweep', 'pullRequest', 'suiteSlot'].map((type) => start(type)));
  // A history that today's code cannot replay: it begins with a timer.
  const scheduled = await start('scheduled', `schedule/${taskQueue}/gone/due-then`);
  const [service, namespace] = [connection.workflowService, 'default'];
  for (let id; id !== scheduled.workflowId;) {
    const task = await connection.withDeadline(Date.now() + 60_000, () =>
      service.pollWorkflowTaskQueue({ namespace, taskQueue: { name: taskQueue } }),
    );
    id = task.workflowExecution.workflowId;
    const timer = {
      commandType: 3,
      startTimerCommandAttributes: { timerId: '1', startToFireTimeout: { seconds: 3600 } },
    };
    await service.respondWorkflowTaskCompleted({ namespace, taskToken: task.taskToken, commands: [timer] });
  }
  await until(
    'the list',
    async () => (await listed('')).filter(({ status }) => status.name === 'RUNNING').length === 5,
  );

  await project.cli('up');
  for (const handle of retired) expect((await handle.describe()).status.name).toBe('TERMINATED');
  await client.workflow.getHandle(scheduled.workflowId).result();
  expect((await briefs().describe()).runId).not.toBe(runId);
  await project.cli('sync');
  expect(hub.issues.map(({ title }) => title).sort()).toEqual(['Leak', 'Race', 'Stall']);
});
