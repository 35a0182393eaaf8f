import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { addRemote } from '../refresh/scene.js';
import { fakeGitHub } from '../support/github.js';
import { until, useHome } from '../support/project.js';
import { testFile } from '../support/sample.js';

const home = useHome();
const BRANCH = 'story/story-001';
const slugWith = (steps: string) =>
  `export function slug(title) {\n  return title${steps}.toLowerCase().split(/\\s+/).join('-');\n}\n`;
const ACCENTS = ".normalize('NFD').replace(/\\p{M}/gu, '')";

it('refreshes a dependant after a squash for no turn, and its pull request follows', async () => {
  const hub = await fakeGitHub();
  try {
    const project = home.project({
      config: {
        ...{ pipeline: 'quick', pull_request: true, sync_retry_seconds: 0.2 },
        github: { repository: 'acme/shop', api_url: hub.url },
      },
      stories: { 'story-002': { depends_on: ['story-001'] } },
      turns: {
        'story-002/implementer': { write: { 'src/slug.js': slugWith(`.trim()${ACCENTS}`) } },
        'story-002/tester': {
          write: { 'test/trim.test.js': testFile('spaces go', `assert.equal(slug(' a'), 'a')`) },
          outputs: { 'tests.json': { covers: [{ criterion: 1, files: ['test/trim.test.js'] }] } },
        },
      },
    });
    const git = project.git.bind(project);
    project.env.GH_TOKEN = 'dummy-token';
    addRemote(git, dirname(project.root), hub);
    hub.faults.push({ on: 'POST /pulls', answer: 502 });
    expect((await project.cli('run', 'story-001', 'story-002')).exitCode).toBe(0);
    await until('both pull requests', () => hub.pulls.length === 2);
    const pull = hub.pulls.find(({ head }) => head.ref === 'story/story-002');
    expect(pull.base.ref).toBe(BRANCH);
    expect((await project.cli('status', 'story-002', '--json')).json.stale).toBe(false);

    git('switch', '--quiet', 'story/story-002');
    const old = project.commit('Add notes', { 'NOTES.md': 'Mine\n' });
    git('switch', '--quiet', 'main');
    git('merge', '--squash', BRANCH);
    const main = project.commit('Slugs drop accents (#1)');
    git('branch', '-D', BRANCH);
    git('push', '--quiet', 'origin', 'main');
    expect((await project.cli('status', 'story-002', '--json')).json).toMatchObject({
      stale: true,
      stale_dependencies: [{ id: 'story-001', change: 'merged' }],
    });

    expect((await project.cli('digest')).stdout).toMatch(/1\. story-002: .*\n.*\n +Stale: story-001 was merged\./);
    expect((await project.cli('run', 'story-001')).stderr).toContain('already completed, and merged into main.');

    const turns = project.calls().length;
    const { exitCode, json } = await project.cli('refresh', 'story-001', '--stack', '--json');
    expect([exitCode, json.map(({ status }) => status)]).toEqual([0, ['completed', 'completed']]);
    expect(project.calls()).toHaveLength(turns);
    expect(git('log', '--format=%s', `${main}..story/story-002`).split('\n')).toEqual([
      "story-002: Add the run's report",
      'Add notes',
      'story-002: Slugs drop accents',
    ]);
    expect(git('for-each-ref', '--format=%(objectname)', 'refs/storyrun/before-refresh')).toBe(old);
    await until('the new base', () => pull.base.ref === 'main');
    expect([hub.tipOf('story/story-002'), hub.pulls.length]).toEqual([json[1].commit, 2]);
    expect(pull.body).toContain('Refreshed from');
    expect((await project.cli('pr', 'story-002')).stdout).toBe(`${pull.html_url}\n`);
    expect((await project.cli('status', 'story-002', '--json')).json).toMatchObject({
      stale: false,
      pull_request: { url: pull.html_url, problem: null },
    });
    expect((await project.cli('refresh', 'story-002')).stdout).toContain('up to date');

    // As on another machine, which has only the branch.
    for (const folder of [project.state('story-002').where.dir, project.record('story-002')])
      rmSync(folder, { recursive: true });
    git('branch', '-D', 'story/story-002');
    expect((await project.cli('pr', 'story-002', '--json')).json.action).toBe('unchanged');
    expect((await project.cli('refresh', 'story-002')).stderr).toContain('neither its run nor its record');
    expect((await project.cli('refresh', '--all', '--json')).json).toEqual([]);
  } finally {
    hub.stop();
  }
}, 300_000);

it('has conflicts resolved from a record alone, and leaves the branch as it was until they are', async () => {
  const project = home.project({ config: { pipeline: 'quick' } });
  const git = project.git.bind(project);
  expect((await project.cli('run', 'story-001')).exitCode).toBe(0);
  const delivered = git('rev-parse', BRANCH);
  const main = project.commit('Trim titles', { 'src/slug.js': slugWith('.trim()') });
  git('switch', '--quiet', BRANCH);
  expect(await project.cli('refresh', 'story-001')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('checked out'),
  });
  git('switch', '--quiet', 'main');
  rmSync(project.state().where.dir, { recursive: true });

  project.script({ resolver: [{}, {}, { write: { 'src/slug.js': slugWith(`.trim()${ACCENTS}`) } }] });
  const stopped = await project.cli('refresh', 'story-001', '--json');
  expect([stopped.exitCode, stopped.json.reason.code]).toEqual([2, 'max_reruns']);
  expect(project.calls('resolver')[1].prompt).toContain('src/slug.js:2 is a conflict marker');
  expect(git('rev-parse', BRANCH)).toBe(delivered);

  git('switch', '--quiet', BRANCH);
  project.commit('Add notes', { 'NOTES.md': 'Mine\n' });
  git('switch', '--quiet', 'main');
  expect((await project.cli('refresh', 'story-001')).exitCode).toBe(0);
  expect(project.stages().slice(3)).toEqual(['resolver', 'resolver', 'resolver', 'verifier']);
  expect(project.calls('verifier')[1].prompt).toContain('have been resolved');
  expect(git('rev-parse', `${BRANCH}~2`)).toBe(main);
  expect(git('show', `${BRANCH}:src/slug.js`, `${BRANCH}:NOTES.md`)).toBe(`${slugWith(`.trim()${ACCENTS}`)}Mine`);
  expect(git('log', '-1', `${BRANCH}~`)).toContain('Add notes');
  const report = git('show', `${BRANCH}:.harness/history/story-001/report.md`);
  for (const text of ['The implementer is done', 'met conflicts in src/slug.js']) expect(report).toContain(text);
}, 300_000);
