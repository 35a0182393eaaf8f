// Temporal's own controls, and the two stores of a run, on real stories.
import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, isAlive, noCapacity, until, useHome } from '../support/project.js';
import { testerFirst } from '../support/sample.js';
import { withClient } from '../support/temporal.js';

const home = useHome();
const workflowOf = (project, use) => {
  const { workflowId } = project.state();
  return withClient(home, (client) => use(client.workflow.getHandle(workflowId), client));
};
const snapshotsOf = (project) => [project.state().where.dir, project.record()].map((dir) => join(dir, 'state.json'));

describe('a paused run whose snapshots are', () => {
  async function paused() {
    const project = home.project({ turns: { tester: [noCapacity(3600)] } });
    expect((await project.cli('run', 'story-001', '--no-wait')).exitCode).toBe(3);
    return project;
  }

  it('deleted while the engine is down goes on at the signal `resume`', async () => {
    const project = await paused();
    await workflowOf(project, async (handle) => {
      const { runId } = await handle.describe();
      await project.cli('down');
      for (const file of snapshotsOf(project)) rmSync(file);
      await project.cli('up');
      await handle.signal('resume');
      expect(await handle.result()).toEqual({
        status: 'completed',
        branch: 'story/story-001',
        commit: project.git('rev-parse', 'story/story-001'),
      });
      expect((await handle.describe()).runId).toBe(runId);
    });
    expect(project.stages()).toEqual(STAGES.toSpliced(1, 0, 'tester'));
  });

  it('cut short, or lack a field, is shown and resumed as it was', async () => {
    const project = await paused();
    const [files, state] = [snapshotsOf(project), project.state()];
    for (const file of files) truncateSync(file, 100);
    expect((await project.cli('status', 'story-001', '--json')).json).toMatchObject({
      status: 'paused',
      cost_usd: state.used.costUsd,
    });

    await project.cli('down');
    writeFileSync(files[0], JSON.stringify({ ...state, used: undefined }));
    await project.cli('up');
    await until('the snapshot', () => JSON.parse(readFileSync(files[0], 'utf8')).used);
    expect((await project.cli('run', 'story-001', '--json')).json.status).toBe('completed');
    expect(project.stages()).toEqual(STAGES.toSpliced(1, 0, 'tester'));
  });
});

it('ends the run and its turn on Terminate, with the work saved', async () => {
  const project = home.project({ turns: { tester: [{ waitFor: 'never' }] } });
  await project.cli('run', 'story-001', '--detach');
  const { pid } = await project.called('tester');
  await workflowOf(project, (handle) => handle.terminate());
  await until('the work to be saved', () => project.state().published);
  expect(isAlive(pid)).toBe(false);
  expect(await project.cli('wait', 'story-001', '--json')).toMatchObject({
    exitCode: 4,
    json: { status: 'cancelled' },
  });
  expect(project.git('show', 'story/story-001:test/accents.test.js')).toContain('Café');
});

it('rewinds on Reset: the tree goes back, later work is kept, and later steps run again', async () => {
  const project = home.project({
    turns: {
      tester: [{ write: { 'test/first.txt': 'first\n' } }, { shell: 'ls test; grep normalize src/slug.js' }],
      documenter: [{ waitFor: 'never' }],
    },
  });
  await project.cli('run', 'story-001', '--detach');
  const { pid } = await project.called('documenter');
  await until("the tester's end", () => project.state().turns.length === 2);
  await workflowOf(project, async (handle, client) => {
    const { events } = await handle.fetchHistory();
    const tester = events
      .map((event) => event.activityTaskScheduledEventAttributes)
      .find((scheduled) => scheduled?.activityType.name === 'runTester');
    await client.workflowService.resetWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId: handle.workflowId, runId: (await handle.describe()).runId },
      workflowTaskFinishEventId: tester.workflowTaskCompletedEventId,
      requestId: randomUUID(),
    });
  });

  const [{ stdout, status }] = (await project.called('tester', 2)).shell;
  expect([stdout.includes('first.txt'), status, isAlive(pid)]).toEqual([false, 0, false]);
  expect((await project.cli('wait', 'story-001', '--json')).json).toMatchObject({ status: 'completed', cost_usd: 1.5 });
  expect(testerFirst(project.state().turns.map(({ stage }) => stage))).toEqual(project.stages());
  expect(project.stages()).toEqual(['implementer', 'tester', 'tester', 'documenter', ...STAGES.slice(2)]);
  expect(project.git('ls-tree', '--name-only', 'story/story-001:test')).not.toContain('first.txt');
  const [ref] = /refs\/snapshots\/before-reset-\d+/.exec(JSON.stringify(project.events()));
  const store = join(project.state().where.dir, 'store.git');
  expect(project.git('--git-dir', store, 'show', `${ref}:test/first.txt`)).toBe('first');
});

it('replaces a workflow of an earlier release, and keeps the signal that it had not taken', async () => {
  const project = home.project({ turns: { tester: [noCapacity(3600)] } });
  await project.cli('run', 'story-001', '--no-wait');
  const { workflowId } = project.state();
  await withClient(home, async ({ workflow }, taskQueue) => {
    await project.cli('down');
    const options = { workflowId, taskQueue, args: [{ searchAttributes: true }] };
    const old = await workflow.start('story', { ...options, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
    await old.signal('resume');
    await project.cli('up');
    await until('the end', () => project.state().completed);
    expect((await workflow.getHandle(workflowId, old.firstExecutionRunId).describe()).status.name).toBe('TERMINATED');
  });
  expect(project.stages()).toEqual(STAGES.toSpliced(1, 0, 'tester'));
});
