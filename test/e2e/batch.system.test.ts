import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { featureStory, featureTurns } from '../batch/features.js';
import { kill } from '../support/crash.js';
import { noCapacity, until, useHome } from '../support/project.js';
import { withClient } from '../support/temporal.js';

const home = useHome();
const FAR_ENOUGH = { blocked: 'Far enough.' };

function projectOf(stories: Record<string, object>, { config = {}, ...options }: { config?: object; turns?: object }) {
  return home.project({
    ...options,
    files: { '.harness/stories/story-001.yaml': null },
    config: { pipeline: 'quick', ...config },
    stories: Object.fromEntries(Object.entries(stories).map(([id, more]) => [id, featureStory(id, more)])),
  } as never);
}
const reaches = (project, id, code) =>
  until(
    `${id} to be held for ${code}`,
    () => project.state(id)?.hold?.code === code && project.state(id).steps.length === 0,
  );
const begun = (project) => project.calls('implementer').map(({ id }) => id);
const summary = (runs) => runs.map(({ id, status, reason }) => [id, status, reason?.code].filter(Boolean).join(' '));

it('builds dependants on their dependencies, holds only those in trouble, and sums up the batch', async () => {
  const clash = (text) => ({ write: { 'src/shared.js': `export const by = '${text}';\n` } });
  const scope = { technical_plan: { likely_file_changes: [{ file: 'src/shared.js' }] } };
  const told = join(home.folder, 'told.json');
  const project = projectOf(
    {
      a: { depends_on: ['b'] },
      b: scope,
      c: scope,
      both: { depends_on: ['b', 'c'] },
      last: { depends_on: ['both'] },
      old: {},
    },
    {
      config: { notify_command: `cat > '${told}.part' && mv '${told}.part' '${told}'`, notify: { on: ['digest'] } },
      turns: {
        ...featureTurns('a', { needs: ['b'] }),
        ...featureTurns('b', clash('b')),
        ...featureTurns('c', clash('c')),
      },
    },
  );
  project.commit('old: Add old\n\nImplemented by the l5 harness story workflow.');

  const { exitCode, stdout, stderr } = await project.cli('run', '--all');
  expect(stderr).toMatch(/^5 stories to run:\n {2}b +Add b\n {2}a +Add a \(after b\)\n/);
  expect(stderr).toContain('warning: b, c overlap: each plans to change src/shared.js');
  expect(stdout).toMatch(/^batch-001: 3 of 5 stories completed, 1 needs you, 1 held; cost \$2\.25\n/);
  expect(stdout).toMatch(
    /1\. b: [^]*2\. a: Add a\n.*on top of b[^]*3\. c: .*\n.*\n +May conflict with b in src\/shared\.js/,
  );
  expect(stdout).toMatch(
    /both is escalated: It depends on b and c, which conflict in src\/shared\.js\. .*\n +It holds up last\./,
  );
  expect(stdout).toContain('last is queued: It depends on both, which is escalated.');
  expect(exitCode).toBe(2);

  const tip = project.git('rev-parse', 'story/b');
  expect(project.git('rev-parse', 'story/a~2')).toBe(tip);
  expect(JSON.parse(project.git('show', 'story/a:.harness/history/a/report.json'))).toMatchObject({
    dependencies: [{ id: 'b', branch: 'story/b', commit: tip, merged: false }],
    changes: [{ path: 'src/a.js' }, { path: 'test/a.test.js' }],
  });
  await until('the notice', () => existsSync(told));
  expect((await project.cli('digest', '--json')).json).toEqual(JSON.parse(readFileSync(told, 'utf8')));

  // The person settles the conflict by squashing both into the base.
  project.git('merge', '--squash', 'story/b');
  project.commit('Squash b');
  project.git('merge', '--squash', '-X', 'ours', 'story/c');
  const base = project.commit('Squash c');
  project.script({ implementer: FAR_ENOUGH });
  const again = await project.cli('run', '--all', '--json');
  expect(summary(again.json)).toEqual(['both escalated blocked', 'last queued dependency_stopped']);
  expect(project.state('both')).toMatchObject({ base, dependencies: [{ merged: true }, { merged: true }] });
}, 400_000);

it('keeps the limit across commands, a dead worker and a terminated workflow', async () => {
  const held = (id) => ({ [`${id}/implementer`]: [{ waitFor: id, ...FAR_ENOUGH }, FAR_ENOUGH, FAR_ENOUGH] });
  const project = projectOf(
    { a: {}, b: {}, c: {} },
    { config: { max_parallel_stories: 1 }, turns: { ...held('a'), ...held('b'), ...held('c') } },
  );
  const terminal = project.start('run', 'a', 'b');
  await reaches(project, 'b', 'slot');
  terminal.child.kill('SIGHUP');
  expect((await project.cli('run', 'a', 'b', '--detach')).stdout).toMatch(/^batch-001: 0 of 2 /);
  const third = await project.cli('run', 'c', '--detach', '--json');
  expect(third.json).toMatchObject({ status: 'queued', reason: { code: 'slot' } });
  expect(third.stderr).toContain(project.events('c').find(({ event }) => event === 'forecast').message);
  await project.called('implementer');
  expect(project.events('a').map(({ event }) => event)).not.toContain('queued');
  expect(project.events('b').map(({ event }) => event)).toContain('queued');

  await kill(home, 'worker');
  project.release('a');
  await project.called('implementer', 2);
  expect((await project.cli('resume', 'a', '--json')).json.status).toBe('queued');
  expect((await project.cli('pause', 'c', '--json')).json.status).toBe('paused');

  // Terminating the holder cancels it, and frees its slot with no command given.
  await withClient(home, async (client) => {
    const { raw } = await client.workflow.getHandle(project.state('a').workflowId).describe();
    expect([raw.pendingActivities, raw.pendingWorkflowTask ?? null]).toEqual([[], null]);
    expect(begun(project)).toEqual(['a', 'b']);
    await client.workflow.getHandle(project.state('b').workflowId).terminate();
  });
  await project.called('implementer', 3);
  expect(begun(project)).toEqual(['a', 'b', 'a']);
  await reaches(project, 'a', 'blocked');

  expect(project.state('b').hold.status).toBe('cancelled');

  // A run that is made anew under a workflow that is still open must not sit on the slot.
  for (const folder of [project.state('a').where.dir, project.record('a')]) rmSync(folder, { recursive: true });
  expect((await project.cli('run', 'a', '--json')).json.reason.code).toBe('blocked');
}, 400_000);

it("starts no turn past a batch's limits, until a person says so", async () => {
  const project = projectOf(
    { a: {}, b: {} },
    {
      config: { max_parallel_stories: 1 },
      turns: { implementer: { cost: 3 }, tester: [noCapacity(7200), FAR_ENOUGH] },
    },
  );
  const { exitCode, stdout } = await project.cli('run', 'a', 'b', '--max-cost', '2.50');
  expect(stdout).toMatch(
    /a is escalated at tester: Its batch has spent \$3\.00, and --max-cost is 2\.5.*\n {2}b is escalated: Its batch/,
  );
  expect(stdout).toContain('`storyrun run a b` goes on');
  expect([exitCode, project.stages()]).toEqual([2, ['implementer']]);
  expect((await project.cli('status')).stdout).toMatch(/Resuming drops the batch's limits\.\n +storyrun resume a/);
  const { json: stats } = await project.cli('stats', '--json');
  expect(stats).toMatchObject({ pass_rate: null, stories: { escalated: 0, under_way: 2 } });
  expect(project.git('diff', '--name-only', 'main', 'story/a')).toBe('src/slug.js');

  // A night on a schedule goes on with `a`, and with nothing else.
  await project.cli('cancel', 'b');
  project.write({
    '.harness/stories/bad.yaml': 'story: 1',
    '.harness/stories/c.yaml': JSON.stringify(featureStory('c', { depends_on: ['bad'] })),
  });
  const tonight = () => project.cli('run', '--all', '--scheduled=0', '--until=1h', '--max-cost=1', '--detach');
  expect(await tonight()).toMatchObject({
    exitCode: 2,
    stdout: expect.stringMatching(
      /^1 story started\.\nLeft out:\n {2}b: It is cancelled[^]*bad: [^]*c: It depends on bad/,
    ),
  });
  // Its batch counts from nothing, and does not sit through a pause that ends after its time.
  await reaches(project, 'a', 'batch_until');
  const { json: digest } = await project.cli('digest', '--json');
  expect(digest.left_out.map(({ code }) => code)).toEqual(['stopped', 'refused', 'dependency']);

  // Neither a night nor --all cuts a pause short. Naming the story does.
  project.write({ '.harness/stories/bad.yaml': null, '.harness/stories/c.yaml': null });
  const paused = await project.cli('run', '--all', '--no-wait', '--json');
  expect([summary(paused.json), paused.stderr]).toEqual([['a paused capacity'], expect.stringContaining('b: It is')]);
  expect((await project.cli('run', '--all', '--detach')).stderr).toContain('a is already under way');
  expect(project.stages()).toEqual(['implementer', 'tester']);
  expect((await project.cli('run', 'a', '--json')).json.reason.code).toBe('blocked');
  expect(await tonight()).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('a: It is escalated') });
  expect(project.stages()).toEqual(['implementer', 'tester', 'tester']);
}, 400_000);

it('refuses cycles, unknown ids, unstarted dependencies, merged stories and bad limits, and starts nothing', async () => {
  const project = projectOf(
    {
      a: { depends_on: ['b'] },
      b: { depends_on: ['a'] },
      c: { depends_on: ['finer'] },
      d: { depends_on: ['fine'] },
      fine: {},
    },
    {},
  );
  const refusal = async (...args) => {
    const { exitCode, stderr } = await project.cli('run', ...args);
    expect(exitCode).toBe(1);
    return stderr;
  };
  expect(await refusal('--all')).toMatch(
    /a\.yaml:\d+: depends_on: .*a -> b -> a[^]*no story "finer"\. Did you mean fine\?/,
  );
  expect(await refusal('d')).toContain('storyrun run fine d');
  project.commit('fine: Add fine\n\nImplemented by the l5 harness story workflow.');
  expect(await refusal('fine')).toContain('fine is already completed: git shows it merged into main.');
  expect(await refusal('fine', '--max-cost', 'lots')).toContain('--max-cost takes an amount');
  expect(await refusal('fine', '--until', '2020-01-01T07:00')).toContain('has already passed');
  expect(existsSync(join(project.root, '.harness/runs'))).toBe(false);

  const idle = projectOf({}, {});
  expect(await idle.cli('run', '--all', '--detach', '--json')).toMatchObject({ exitCode: 0, json: [] });
});
