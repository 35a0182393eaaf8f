import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { until, useHome } from '../support/project.js';

const home = useHome();

async function inTheMiddleOfATurn() {
  const project = home.project({ turns: { implementer: { waitFor: 'go' }, tester: { blocked: 'Far enough.' } } });
  await project.cli('run', 'story-001', '--detach');
  await project.called('implementer');
  const status = async () => (await project.cli('status', 'story-001', '--json')).json;
  return {
    project,
    status,
    cause: () => until('a cause', async () => (await status()).reason),
    // Only `status` is called, so nothing else can have moved the run.
    goesOn: () => until('the next stage', async () => (await status()).reason?.code === 'blocked'),
  };
}

it('leaves a stopped engine down, names a failing workflow task, and replaces a workflow that is gone', async () => {
  const { project, status, cause, goesOn } = await inTheMiddleOfATurn();
  const { workflow_id: workflowId } = await status();
  const connection = await Connection.connect({ address: home.env.TEMPORAL_ADDRESS });
  try {
    const { workflow } = new Client({ connection });
    const { taskQueue } = await workflow.getHandle(workflowId).describe();
    await project.cli('down');
    await workflow.start('noSuchWorkflow', { workflowId, taskQueue, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
    expect(await status()).toMatchObject({
      reason: { code: 'engine_down' },
      next_command: 'storyrun up',
      ui_url: null,
    });
    expect((await project.cli('status')).stdout).toMatch(/^Runs are not moving: the engine is down/);

    await project.cli('up');
    expect(await cause()).toEqual({
      code: 'workflow_task_failing',
      message: expect.stringContaining('noSuchWorkflow'),
    });

    await workflow.getHandle(workflowId).terminate();
    project.release('go');
    await goesOn();
    expect(project.calls('implementer')).toHaveLength(1);
  } finally {
    await connection.close();
  }
});

const FAULTS = [
  { code: 'step_failing', says: 'EISDIR', spoil: (file) => mkdirSync(file) },
  // Only Linux has a device on which every write finds the disk full.
  ...(process.platform === 'linux'
    ? [{ code: 'disk_full', says: 'ENOSPC', spoil: (file) => symlinkSync('/dev/full', file) }]
    : []),
];

it.each(FAULTS)('shows $code with its cause until it is mended', async ({ code, says, spoil }) => {
  const { project, cause, goesOn } = await inTheMiddleOfATurn();
  const log = join(project.record(), 'events.log');
  rmSync(log);
  spoil(log);
  project.release('go');
  expect(await cause()).toEqual({ code, message: expect.stringContaining(says) });
  expect((await project.cli('status', 'story-001')).stdout).toContain(says);

  rmSync(log, { recursive: true });
  await goesOn();
});
