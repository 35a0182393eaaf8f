import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clientOf } from '../support/engine.js';
import { until, useHome } from '../support/project.js';
import { cleanUp } from '../support/scratch.js';

// A server of its own, since it is stopped.
const home = useHome({ TEMPORAL_ADDRESS: undefined, TZ: 'Asia/Kolkata', MARK_TOKEN: 'from-the-shell-1' });
const stories = { 'story-002': {}, broken: { acceptance_criteria: [] } };
const project = home.project({
  config: { pipeline: 'quick', notify_command: 'echo "$STORYRUN_NOTICE_TITLE: $STORYRUN_NOTICE_TEXT" >> ../told' },
  stories,
  turns: { implementer: { shell: 'env', blocked: 'Far enough.' } },
});
afterAll(cleanUp);

const list = async () =>
  Object.fromEntries((await project.cli('schedule', 'list', '--json')).json.map((one) => [one.name, one]));
const folderOf = (name) => join(home.dir, 'schedules', readdirSync(join(home.dir, 'schedules'))[0], name);
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
const pastOf = (name) => JSON.parse(read(join(folderOf(name), 'past.json')) || '{"past":[]}').past;
const idOf = (name) => `schedule/${folderOf(name).split('/').slice(-2).join('/')}`;

it('refuses now what would fail at the set time', async () => {
  const refusals = [
    [['run', 'broken', '--at', '22:00'], 'acceptance_criteria'],
    [['run', 'story-001', '--at', 'soon'], '--at takes a time'],
    [
      ['run', 'story-001', '--at', '2d', '--until', new Date(Date.now() + 3_600_000).toISOString()],
      'has already passed',
    ],
    [['schedule', 'add', 'run', '--at', '22:00', '--max-cost', 'lots'], '--max-cost'],
    [['schedule', 'remove', '../x'], 'no schedule named'],
  ];
  for (const [args, cause] of refusals)
    expect(await project.cli(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(cause) });
  expect(await list()).toEqual({});
});

it("is on Temporal in the person's zone, cannot be set off early, and can be withdrawn", async () => {
  // Half a day from now, whenever this runs.
  const clock = new Date(Date.now() + 12 * 3_600_000)
    .toLocaleTimeString('en-GB', { timeZone: 'Asia/Kolkata' })
    .slice(0, 5);
  const add = ['schedule', 'add', 'run', '--at', clock, '--until', '8h', '--max-cost', '40', '--json'];
  const { json: added } = await project.cli(...add);
  expect(added.command).toBe('storyrun run --all --max-cost=40 --until=8h');
  expect((await project.cli(...add)).stderr).toContain('already has a schedule named run');
  expect((await project.cli('status')).stderr).toMatch(/^Scheduled for .*, as run: storyrun run --all /m);
  expect(statSync(join(folderOf('run'), 'schedule.json')).mode & 0o777).toBe(0o600);

  const client = await clientOf((await project.cli('up', '--json')).json.address);
  const handle = client.schedule.getHandle(idOf('run'));
  const described = await handle.describe();
  expect(described.info.nextActionTimes[0].toISOString()).toBe(added.next_at);
  expect(described.action.args).toEqual([]);
  await client.workflow.execute('scheduled', {
    workflowId: `${idOf('run')}/due-now`,
    taskQueue: described.action.taskQueue,
    args: [{ command: 'run', operands: ['story-002'] }],
  });
  expect(pastOf('run')).toEqual([]);

  const { json: once } = await project.cli('run', 'story-001', '--at', '12h', '--json');
  expect((await project.cli('wait', 'story-001')).stderr).toMatch(/has not started yet[^]*Scheduled for .*as at-1/);
  await project.cli('schedule', 'remove', once.name);
  expect((await project.cli('wait', 'story-001')).stderr).toContain('There is no run');

  expect((await project.cli('schedule', 'remove', 'run')).exitCode).toBe(0);
  await expect(handle.describe()).rejects.toThrow();
  expect(existsSync(folderOf('run'))).toBe(false);
});

it('runs once what it missed while the engine was down, and tells of what it could not start', async () => {
  await project.cli('schedule', 'add', 'sync', '--every', '6s');
  project.write({ '.harness/stories/broken.yaml': null });
  const { json: later } = await project.cli('run', 'story-001', '--at', '15s', '--until', '1h', '--json');
  const { json: doomed } = await project.cli('run', 'story-002', '--at', '15s', '--json');
  expect(later.command).toBe('storyrun run story-001 --until=1h');
  project.write({ '.harness/stories/story-002.yaml': null });
  await project.cli('down');
  const downAt = Date.now();
  await until('the times to pass', () => Date.now() > Math.max(Date.parse(doomed.next_at), downAt + 13_000));
  expect((await project.cli('schedule', 'list')).stderr).toContain('The engine is down');

  const upAt = Date.now();
  const { address } = (await project.cli('up', '--json')).json;
  await until('a sync', () => pastOf('sync').some(({ endedAt }) => endedAt > upAt));
  const missed = pastOf('sync').filter(({ dueAt }) => dueAt > downAt && dueAt < upAt - 6000);
  expect(missed).toEqual([]);
  expect(pastOf('sync').at(-1).exitCode).toBe(0);
  await project.cli('schedule', 'remove', 'sync');

  const told = () => read(join(project.root, '../told'));
  await until(
    'the story and both notices',
    () => told().includes('story-001 needs you') && told().includes(`(${doomed.name}) needs you`),
  );
  const [call, ...others] = project.calls();
  expect(others).toEqual([]);
  expect(call.shell[0].stdout).toContain('MARK_TOKEN=from-the-shell-1');
  const ended = await list();
  expect(ended[later.name]).toMatchObject({ next_at: null, past: [{ exit_code: 0, due_at: later.next_at }] });
  expect(ended[doomed.name].past).toMatchObject([
    { exit_code: 2, message: expect.stringMatching(/^0 stories started\.\nLeft out:\n {2}story-002: /) },
  ]);
  await until(
    'the environment to go',
    () => !read(join(folderOf(later.name), 'schedule.json')).includes('from-the-shell'),
  );
  const client = await clientOf(address);
  await until('the schedule to go', () =>
    client.schedule
      .getHandle(idOf(later.name))
      .describe()
      .then(
        () => false,
        () => true,
      ),
  );
});
