// `stats`, `prune` and `status` through the built CLI, on real repositories. None of them needs an engine.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from '../../../src/platform/git/command.js';
import { openHome } from '../../../src/platform/home.js';
import { standingOf } from '../../../src/project/stories/standing.js';
import { projectKey } from '../../../src/run/folder/store.js';
import { until, useHome } from '../../support/project.js';
import { fingerprint } from '../../support/repo.js';
import { useTerminals } from '../../support/terminal.js';
import { DAY, pastRun, play, reportFile, started, stateFile } from './runs.js';

const home = useHome({ TEMPORAL_ADDRESS: undefined });
const openTerminal = useTerminals();

/** Puts a run in the home, as the engine would have left it. */
async function keep(project, state) {
  const key = projectKey((await openHome(home.dir)).taskQueue, project.root);
  const [dir, { root }] = [join(home.dir, 'runs', key, state.id), project];
  const where = { root, top: root, dir, record: project.record(state.id), worktree: root };
  project.write(stateFile({ ...state, where, workflowId: `${key}/${state.id}` }, key), join(home.dir, 'runs'));
}

it('stats counts each run once, wherever it is kept, and leaves out what it cannot read', async () => {
  const project = home.project({ config: { history_dir: '.harness/history', branch_prefix: 'work/' } });
  const at = Date.now() - DAY;
  const everywhere = pastRun('everywhere', { at, retries: ['validation'] });
  project.git('switch', '--quiet', '--create', 'work/on-branch');
  project.commit('Report', reportFile('on-branch'));
  project.git('switch', '--quiet', '--create', 'work/everywhere', 'main');
  project.commit('Report', reportFile('everywhere', { at, retries: ['validation'] }));
  project.git('switch', '--quiet', 'main');
  project.git('merge', '--quiet', 'work/everywhere');
  project.commit('Reports', {
    ...reportFile('merged', { at: at - 50 * DAY }),
    '.harness/history/cut/report.json': '{"format": 1, "id',
    '.harness/history/newer/report.json': JSON.stringify({ ...everywhere.report, id: 'newer', format: 2 }),
  });
  project.git('switch', '--quiet', '--create', 'elsewhere', 'main~2');
  await keep(project, everywhere.state);
  project.write({
    ...stateFile(everywhere.state, '.harness/runs'),
    ...stateFile(pastRun('recorded', { retries: ['validation', 'validation', 'validation'] }).state, '.harness/runs'),
  });

  const first = await project.cli('stats', '--json');
  expect(first.json.points.map(({ id }) => id).sort()).toEqual(['everywhere', 'merged', 'on-branch', 'recorded']);
  expect(first.json).toMatchObject({ pass_rate: 0.75, retries: [{ category: 'validation', retries: 3, stories: 2 }] });
  expect(first.stderr).toContain('2 files that are damaged');
  expect(await project.cli('stats', '--json')).toEqual(first);

  for (const cache of readdirSync(join(home.dir, 'history'))) writeFileSync(join(home.dir, 'history', cache), '[');
  project.configure({ max_retrys: 1 });
  project.write(stateFile(pastRun('recorded').state, '.harness/runs'));
  expect((await project.cli('stats', '--days', '30')).stdout).toMatch(
    /Pass rate +100% \(3 of 3\)[^]*^implementer +3 +3 /m,
  );
  expect(await project.cli('stats', '--days', 'few')).toMatchObject({ exitCode: 1, stdout: '' });
});

describe('prune', () => {
  const withHistory = (config = { history_retention_days: 30 }) =>
    home.project({
      config,
      files: {
        ...reportFile('story-001', { at: Date.now() - 31 * DAY }),
        ...reportFile('story-002', { at: Date.now() - 29 * DAY }),
        '.harness/history/story-003/report.json': 'damaged',
      },
    });
  const DELETED = 'D\t.harness/history/story-001/report.json\nD\t.harness/history/story-001/report.md';

  it("commits the deletion alone, beside the person's work, and the story stays done", async () => {
    const project = withHistory();
    project.write({ 'src/slug.js': 'staged', 'new.txt': 'staged' });
    project.git('add', '--all');
    project.write({ 'src/slug.js': 'edited', 'notes.txt': 'untracked' });
    const before = fingerprint(project.root);
    expect((await project.cli('prune', '--dry-run', '--json')).json).toMatchObject({
      commit: null,
      pruned: [{ id: 'story-001', path: '.harness/history/story-001' }],
      unreadable: ['story-003'],
    });
    expect(fingerprint(project.root)).toEqual(before);

    const { stdout } = await project.cli('prune');
    expect(stdout).toContain(`Commit ${project.git('rev-parse', '--short=8', 'main')} on main deletes 1 report`);
    expect(project.git('diff', '--name-status', 'main~1', 'main')).toBe(DELETED);
    expect(existsSync(join(project.root, '.harness/history/story-001'))).toBe(false);
    expect(fingerprint(project.root)).toMatchObject({ status: before.status, uncommitted: before.uncommitted });
    expect(project.git('show', ':src/slug.js')).toBe('staged');
    expect((await project.cli('prune')).stdout).toMatch(/^Nothing to prune/);

    const config = { branch_prefix: 'story/', history_dir: '.harness/history' };
    const standing = async (id) => (await standingOf(Git.at(project.root), config, 'main', id)).kind;
    expect([await standing('story-001'), await standing('story-009')]).toEqual(['merged', 'absent']);
    expect(await project.cli('run', 'story-001')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('already completed'),
    });
  });

  it('moves the default branch and nothing else when another is checked out', async () => {
    const project = withHistory();
    project.git('switch', '--quiet', '--create', 'mine');
    const before = fingerprint(project.root);
    const { json } = await project.cli('prune', '--json');
    expect(fingerprint(project.root)).toEqual({ ...before, refs: { ...before.refs, 'refs/heads/main': json.commit } });
    expect(project.git('diff', '--name-status', 'mine', 'main')).toBe(DELETED);
  });

  it('changes nothing where it cannot work, or has no age to go by', async () => {
    const project = withHistory();
    const refuses = async (why: string, exitCode = 1) => {
      const before = fingerprint(project.root);
      const result = await project.cli('prune');
      expect([result.exitCode, result.stdout + result.stderr]).toEqual([exitCode, expect.stringContaining(why)]);
      expect(fingerprint(project.root)).toEqual(before);
    };
    project.write({ '.harness/history/story-001/report.md': 'My notes' });
    await refuses('uncommitted changes in .harness/history/story-001/report.md');
    project.git('switch', '--quiet', '--create', 'mine');
    project.git('worktree', 'add', '--quiet', join(project.agentDir, 'linked'), 'main');
    await refuses('in use in another worktree');
    project.configure({ history_retention_days: undefined });
    await refuses('sets history_retention_days', 0);
  });
});

describe('status', () => {
  const blocked = play({ tester: [{ 'blocked.json': { reason: 'Which \u001b[31mlocale?' } }] }).state;
  const running = started().run(({ stage }) => stage === 'tester').state;
  const project = home.project();
  const other = home.project();

  beforeAll(async () => {
    await project.cli('down');
    await keep(project, pastRun('done').state);
    await keep(project, { ...running, id: 'running' });
    await keep(project, { ...blocked, id: 'blocked' });
    await keep(other, {
      ...play().send({ type: 'reopen', plan: 'p', note: 'More.' }).send({ type: 'pause' }).run().state,
      id: 'paused',
    });
    await keep(other, {
      ...running,
      id: 'queued',
      steps: [],
      hold: { status: 'queued', code: 'slot', message: 'It waits.' },
    });
    project.write({ '.harness/runs/damaged/state.json': 'null' });
  });

  it('puts what needs a person first, and says that a stopped engine moves nothing', async () => {
    const { stdout, stderr } = await project.cli('status');
    expect(stdout).toMatch(
      /^Runs are not moving: .*`storyrun up`.*\n\n1 run needs you\n {2}blocked: .*Which locale\?\n {4}storyrun resume blocked\n[^]*\nblocked .*\nrunning .*\ndone /,
    );
    expect(stderr).toContain('damaged/state.json is damaged');
    expect((await project.cli('status', '--json')).json).toMatchObject([
      { id: 'blocked', needs_person: true, next_command: 'storyrun resume blocked' },
      { id: 'running', needs_person: true, next_command: 'storyrun up', reason: { code: 'engine_down' } },
      { id: 'done', needs_person: false, next_command: 'storyrun report done', reason: null },
    ]);
    expect((await project.cli('down')).stdout).toContain('not running');
  });

  it('covers every project with --all', async () => {
    const { stdout } = await project.cli('status', '--all');
    expect(stdout).toContain(`cd ${other.root} && storyrun resume paused`);
    expect(stdout).toMatch(/2 runs need you[^]*^project-\w+\/slugs +queued +queued /m);
    expect((await other.cli('status', '--all', '--json')).json.slice(0, 2)).toMatchObject([
      { id: 'blocked', project: project.root },
      { id: 'paused', project: other.root },
    ]);
    expect(await project.cli('status', 'done', '--all')).toMatchObject({ exitCode: 1, stdout: '' });
  });

  it('stays live with --watch, in place on a terminal and change by change in a pipe', async () => {
    const [terminal, piped] = [openTerminal(project, 'status', '--watch'), project.start('status', '--watch')];
    await terminal.shows('1 run needs you');
    await until('the first list', () => piped.output.stdout.includes('1 run needs you'));
    await keep(project, { ...blocked, id: 'running' });
    await terminal.shows('2 runs need you');
    await until('the second list', () => piped.output.stdout.includes('2 runs need you'));
    await until('the old list to go', () => !terminal.screen().includes('1 run needs you'));
    expect(piped.output.stdout.match(/^ID /gm)).toHaveLength(2);
    piped.child.kill('SIGINT');
    expect(await piped.done).toMatchObject({ exitCode: 0 });
  });
});
