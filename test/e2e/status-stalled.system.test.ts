// One run, which meets one trouble after another. Only `status` looks at it, so nothing else can have moved it.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ONE_AT_A_TIME, until, useHome } from '../support/project.js';
import { withClient } from '../support/temporal.js';

const home = useHome();
const waiting = (stage) => [stage, { waitFor: stage }];
const project = home.project({
  files: ONE_AT_A_TIME,
  turns: Object.fromEntries(['implementer', 'tester', 'documenter', 'inspector'].map(waiting)),
});

let watch;
const seen = () => JSON.parse(watch.output.stdout.split('\n').at(-2) ?? '{}');
const cause = () => until('a cause', () => seen().reason);
async function goesOnTo(stage) {
  await project.called(stage);
  await until('the cause to go', () => seen().reason === null);
}

it('leaves a stopped engine down, and replaces a workflow that cannot serve once it is up', async () => {
  await project.cli('run', 'story-001', '--detach');
  await project.called('implementer');
  const { workflowId } = project.state();
  await withClient(home, async ({ workflow }, taskQueue) => {
    await project.cli('down');
    await workflow.start('noSuchWorkflow', { workflowId, taskQueue, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
  });
  watch = project.start('status', 'story-001', '--json', '--watch');
  // Its output is a value a line, and so no JSON as a whole.
  watch.done.catch(() => {});
  await cause();
  expect(seen()).toMatchObject({ reason: { code: 'engine_down' }, next_command: 'storyrun up', ui_url: null });

  await project.cli('up');
  project.release('implementer');
  await goesOnTo('tester');
  expect(project.calls('implementer')).toHaveLength(1);
});

const FAULTS = [
  { code: 'step_failing', says: 'EISDIR', at: 'tester', next: 'documenter', spoil: (file) => mkdirSync(file) },
  // Only Linux has a device on which every write finds the disk full.
  ...(process.platform === 'linux'
    ? [
        {
          code: 'disk_full',
          says: 'ENOSPC',
          at: 'documenter',
          next: 'inspector',
          spoil: (file) => symlinkSync('/dev/full', file),
        },
      ]
    : []),
];

it.each(FAULTS)('shows $code with its cause until it is fixed', async ({ code, says, at, next, spoil }) => {
  const log = join(project.record(), 'events.log');
  rmSync(log);
  spoil(log);
  project.release(at);
  expect(await cause()).toEqual({ code, message: expect.stringContaining(says) });
  expect((await project.cli('status', 'story-001')).stdout).toContain(says);

  rmSync(log, { recursive: true });
  await goesOnTo(next);
});
