import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, until, useHome } from '../support/project.js';
import { fingerprint } from '../support/repo.js';

const home = useHome();

describe('a story whose agents do honest work', () => {
  const project = home.project();
  let run, before;
  beforeAll(async () => {
    project.write({ 'notes.txt': 'mine\n' });
    before = fingerprint(project.root);
    run = await project.cli('run', 'story-001', '--json');
  });

  it('completes after one turn of each stage', () => {
    expect(run).toMatchObject({ exitCode: 0 });
    expect(run.json).toMatchObject({
      id: 'story-001',
      status: 'completed',
      attempt: 1,
      branch: 'story/story-001',
      commit: project.git('rev-parse', 'story/story-001'),
      reason: null,
      resumes_at: null,
      cost_usd: 1.25,
    });
    expect(project.stages()).toEqual(STAGES);
  });

  it('leaves the tested commit and then the report on the branch, and the checkout as it was', () => {
    const files = (from, to) => project.git('diff', '--name-only', from, to).split('\n');
    expect(project.git('rev-list', '--count', 'main..story/story-001')).toBe('2');
    expect(files('main', 'story/story-001~')).toEqual(['docs/architecture.md', 'src/slug.js', 'test/accents.test.js']);
    expect(files('story/story-001~', 'story/story-001')).toContain('.harness/history/story-001/report.md');
    const refs = { ...before.refs, 'refs/heads/story/story-001': run.json.commit };
    expect(fingerprint(project.root)).toEqual({ ...before, refs });
  });

  it('opens by saying who pays and what is left out', () => {
    expect(run.stderr).toMatch(/^story-001: Slugs drop accents\n.*story\/story-001, from main\n +Paid by +the account/);
    expect(run.stderr).toContain('Uncommitted changes are not included: notes.txt');
  });

  it('prints each event once, in order, with no terminal codes', () => {
    const printed = [...run.stderr.matchAll(/^\[[\dT:-]+Z\] (.*)$/gm)].map((match) => match[1]);
    expect(printed).toEqual(project.events().map(({ message }) => message.split('\n')[0]));
    expect(printed.at(-1)).toMatch(/^Completed/);
    expect(run.stderr).not.toContain('\x1b');
  });

  it('keeps the prompt of every turn', () => {
    for (const { step, stage } of project.state().turns) {
      const file = join(project.record(), 'turns', `${String(step).padStart(3, '0')}-${stage}`, 'prompt.md');
      expect(readFileSync(file, 'utf8')).toBe(project.calls(stage)[0].prompt);
    }
  });

  it('gives `wait` the result at once', async () => {
    const wait = await project.cli('wait', 'story-001');
    expect(wait).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('story-001 is completed') });
  });

  it.each(['run', 'resume', 'pause', 'cancel', 'steer'])('refuses `%s` now', async (verb) => {
    const args = verb === 'steer' ? ['More'] : [];
    const { exitCode, stderr } = await project.cli(verb, 'story-001', ...args);
    expect(stderr).toMatch(/already completed[^]*storyrun reopen story-001/);
    expect(exitCode).toBe(1);
    expect(project.stages()).toEqual(STAGES);
  });
});

it('runs several stories from --base, and exits with the code of the one that needs a person', async () => {
  const project = home.project({
    stories: { 'story-002': {} },
    turns: { 'story-002/implementer': { blocked: 'Which alphabet?' } },
  });
  project.git('switch', '--quiet', '--create', 'release');
  const base = project.commit('Start the release', { 'VERSION.txt': '2\n' });
  project.git('switch', '--quiet', 'main');

  const run = await project.cli('run', 'story-001', '.harness/stories/story-002.yaml', '--base', 'release', '--json');
  expect(run).toMatchObject({ exitCode: 2, json: [{ status: 'completed' }, { id: 'story-002', status: 'escalated' }] });
  expect(run.stderr).toMatch(/\] story-002: Escalated: .*Which alphabet/);
  expect(project.git('rev-parse', 'story/story-001~2')).toBe(base);

  const moved = await project.cli('run', 'story-002', '--base', 'main');
  expect(moved).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('already started from release') });
});

it('starts one run for two commands at once, and goes on when both are interrupted', async () => {
  const project = home.project({ turns: { implementer: { waitFor: 'go' } } });
  const commands = [project.start('run', 'story-001'), project.start('run', 'story-001', '--json')];
  await until('the opening lines', () => commands[0].output.stderr.includes('Slugs drop accents'));
  commands[0].child.kill('SIGINT');
  const { pid } = await project.called('implementer');
  await until('the turn to be shown', () => commands[1].output.stderr.includes('implementer, attempt 1'));
  commands[1].child.kill('SIGINT');
  const [plain, json] = await Promise.all(commands.map(({ done }) => done));
  expect(plain).toMatchObject({ exitCode: 130, stderr: expect.stringContaining('story-001 goes on') });
  expect(json).toMatchObject({ exitCode: 130, json: { status: 'running', stage: 'implementer' } });

  // A run under way is followed whatever has become of its files.
  project.write({ '.harness/stories/story-001.yaml': 'story: [' });
  const again = project.start('run', 'story-001');
  await until('the run to be followed', () => again.output.stderr.includes('already under way'));
  project.release('go');
  expect(await again.done).toMatchObject({ exitCode: 0 });
  expect(project.stages()).toEqual(STAGES);
  expect(project.calls('implementer')).toMatchObject([{ pid, ended: true }]);
  expect(project.events().filter(({ event }) => event === 'start')).toHaveLength(1);
  expect(existsSync(join(project.record(), 'report.md'))).toBe(true);
});

it("gives a merge command that works while the story's file is not committed", async () => {
  const project = home.project();
  const file = '.harness/stories/story-001.yaml';
  project.git('rm', '--cached', file);
  project.git('commit', '-m', 'Start without the story');
  await project.cli('run', 'story-001');
  const commandNow = async () =>
    /^## Next step\n.*`(.*)`$/m.exec((await project.cli('report', 'story-001')).stdout)![1];
  expect(() => project.git('merge', 'story/story-001')).toThrow();
  execFileSync('sh', ['-c', await commandNow()], {
    cwd: project.root,
    env: { ...project.env, GIT_MERGE_AUTOEDIT: 'no' },
  });
  expect((await project.cli('report', 'story-001')).stdout).toContain('It is merged into main.');
});
