// One run, looked at from its start to its merge, and then analysed. The tests go in order.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { detailOf } from '../../src/dashboard/detail.js';
import { openHome } from '../../src/platform/home.js';
import { DAY, reportFile } from '../reporting/history/runs.js';
import { failing, until, useHome } from '../support/project.js';

const home = useHome();
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

const project = home.project({
  config: { setup_command: 'true', history_retention_days: 30 },
  files: { ...reportFile('a', { at: Date.now() - 40 * DAY }), ...reportFile('b'), ...reportFile('c') },
  turns: {
    implementer: { say: 'Editing \x1b[2Jthe slug' },
    tester: [{ say: 'Thinking of cases', waitFor: 'go', blocked: 'Which locale?' }],
    verifier: [failing('documentation', 'A case is missing.')],
  },
});
const status = async () => (await project.cli('status', 'story-001', '--json')).json;

it('lists no runs as an empty list', async () => {
  expect(await project.cli('status', '--json')).toMatchObject({ exitCode: 0, json: [] });
});

it('forecasts a run, shows a turn while it runs, and follows the run until it stops', async () => {
  const run = project.start('run', 'story-001');
  await project.called('implementer');
  const logs = project.start('logs', 'story-001', '-f');
  await until("the tester's words", () => logs.output.stdout.includes('Thinking of cases'));

  await until("the documenter's end", () => project.state().beside?.ended);
  expect(logs.output.stdout).toContain('[tester] Thinking of cases');

  const running = await status();
  expect(running).toMatchObject({ status: 'running', stage: 'tester', reason: null });
  expect(Math.round(running.seconds_left / 300)).toBe(4);
  expect((await project.cli('diff', 'story-001', '--name-status')).stdout).toBe(
    'M\tdocs/architecture.md\nM\tsrc/slug.js\nA\ttest/accents.test.js\n',
  );
  expect((await project.cli('diff', 'story-001', '--stat')).stdout).toContain('3 files changed');
  expect(await project.cli('report', 'story-001')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('is running'),
  });
  expect((await project.cli('clean', '--json')).json).toMatchObject({
    removed: [],
    kept: [{ reason: 'It is running.' }],
  });

  project.release('go');
  const [{ stderr }, followed] = await Promise.all([run.done, logs.done]);
  expect(stderr).toMatch(
    /starts from main.*\n.*Usually 40 min\. It costs about \$5\.00.*\n.*`storyrun prune` is due.* 1 report/,
  );
  expect(stderr).toContain('Setting up the worktree (usually 20 s)');
  expect(stderr).toContain('implementer, attempt 1 (usually 20 min)');
  expect(followed.stdout).toContain('Escalated');
  // The lines of two turns that run at once come as they are printed.
  const linesOf = ({ stdout }) => stdout.split('\n').sort();
  expect(linesOf(followed)).toEqual(linesOf(await project.cli('logs', 'story-001')));
});

it("keeps an escalated run's worktree, says when it was deleted, and still shows the work", async () => {
  expect(read(project.record(), 'escalation.md')).toContain('Which locale?');
  expect((await project.cli('status')).stdout).toMatch(/story-001: .*Which locale\?\n/);
  expect((await project.cli('clean', '--json')).json.kept).toMatchObject([{ reason: 'It is escalated.' }]);

  rmSync(project.state().where.worktree, { recursive: true });
  expect(await status()).toMatchObject({
    worktree: null,
    reason: { code: 'blocked', message: expect.stringContaining('has been deleted') },
  });
  expect((await project.cli('diff', 'story-001', '--name-status')).stdout).toContain('M\tsrc/slug.js\n');
});

describe('once it has completed, the run', () => {
  beforeAll(async () => expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 0 }), 600_000);

  it('has announced its suite, pruned nothing, and joined the history', async () => {
    expect(read(project.record(), 'events.log')).toContain('Running the test suite with the change (usually 2 min)');
    expect(project.git('rev-list', '--count', 'main')).toBe('1');
    expect(JSON.parse(read(project.record(), 'report.json')).commands).toMatchObject([
      { command: 'suite', runs: 2 },
      { command: 'setup', runs: 3 },
    ]);
    expect((await project.cli('stats', '--json')).json).toMatchObject({
      runs: 4,
      cost_usd: 15 + project.calls().length * 0.25,
    });
  });

  it('is shown by status, alone and in the list', async () => {
    const { json } = await project.cli('status', 'story-001', '--json');
    const commit = project.git('rev-parse', 'story/story-001');
    expect(json).toMatchObject({
      id: 'story-001',
      status: 'completed',
      attempt: 2,
      commit,
      reason: null,
      merged: false,
      cost_usd: project.calls().length * 0.25,
    });
    expect((await project.cli('status', '--json')).json).toEqual([json]);
    expect((await project.cli('status')).stdout).toMatch(/^story-001 +completed +- +2 +\$\d\.\d\d /m);
  });

  it("has logs, with each agent's words inside its turn and no control characters", async () => {
    const { stdout } = await project.cli('logs', 'story-001');
    expect(stdout).toMatch(
      /implementer, attempt 1 .*\n +Editing the slug\n.*The implementer finished[^]*Retry 1[^]*Completed/,
    );
    expect((await project.cli('logs', 'story-001', '--events', '--json')).json).toEqual(project.events());

    const { json } = await project.cli('logs', 'story-001', '--stage', 'implementer', '--json');
    expect(json.map(({ event }) => event)).toEqual(['turn-started', 'agent', 'turn-ended']);
    expect(json[1]).toMatchObject({ stage: 'implementer', kind: 'said' });
  });

  it('has a diff that rebuilds the tested commit from the base', async () => {
    const { stdout: input } = await project.cli('diff', 'story-001');
    const env = { ...project.env, GIT_INDEX_FILE: join(project.agentDir, 'index') };
    const git = (args, input?) => execFileSync('git', args, { cwd: project.root, env, input, encoding: 'utf8' }).trim();
    git(['read-tree', 'main']);
    git(['apply', '--cached'], input);
    expect(git(['write-tree'])).toBe(project.git('rev-parse', 'story/story-001~1^{tree}'));
    expect((await project.cli('diff', 'story-001', 'src', '--name-status')).stdout).toBe('M\tsrc/slug.js\n');
  });

  it('has the report that is on its branch, with no path of this machine', async () => {
    const { stdout } = await project.cli('report', 'story-001');
    expect(stdout).toMatch(/^# [^]*Attempt 1 went back to the documenter: A case is missing/);
    expect(project.git('show', 'story/story-001:.harness/history/story-001/report.md')).toBe(
      stdout.trim().replace(/then merge the branch: .*/, 'then merge.'),
    );
    const report = await project.cli('report', 'story-001', '--json');
    expect(report.json).toMatchObject({ format: 1, tested_commit: project.git('rev-parse', 'story/story-001~1') });
    expect(stdout + report.stdout).not.toContain(home.folder);
  });

  it('keeps its report and status when the record is deleted', async () => {
    const before = await project.cli('report', 'story-001');
    renameSync(project.record(), join(project.agentDir, 'record'));
    try {
      expect(await project.cli('report', 'story-001')).toEqual(before);
      expect((await status()).status).toBe('completed');
      expect(await project.cli('archive', 'story-001')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('deleted'),
      });
    } finally {
      renameSync(join(project.agentDir, 'record'), project.record());
    }
  });

  it('can be looked at from a home that never ran it, with no engine started', async () => {
    const commands = [['diff', 'story-001'], ['logs', 'story-001'], ['report', 'story-001'], ['status']];
    const all = () => Promise.all(commands.map((args) => project.cli(...args)));
    const own = await all();
    project.env.STORYRUN_HOME = join(home.folder, 'other-home');
    try {
      expect(await all()).toEqual(own);
      expect(readdirSync(project.env.STORYRUN_HOME)).toEqual(['history', 'identity', 'projects']);
    } finally {
      project.env.STORYRUN_HOME = home.dir;
    }
  });

  it('is archived where git sees it, and never over an earlier copy', async () => {
    const first = join(project.root, '.harness/runs-archive/story-001');
    expect((await project.cli('archive', 'story-001')).stdout).toContain('.harness/runs-archive/story-001/');
    expect(read(first, 'events.log')).toBe(read(project.record(), 'events.log'));
    expect(project.git('status', '--porcelain')).toBe('?? .harness/runs-archive/');

    writeFileSync(join(first, 'report.md'), 'My notes');
    expect((await project.cli('archive', 'story-001', '--json')).json.path).toBe(`${first}.2`);
    expect(read(first, 'report.md')).toBe('My notes');
  });

  it.each([
    [['status', 'story-01'], 'Did you mean story-001?'],
    [['logs', '../..'], 'There is no run'],
    [['logs', 'story-001', '--stage', 'tster'], 'implementer, tester, documenter'],
    [['diff', 'story-001', '../..'], 'outside the repository'],
    [['clean', 'story-001', 'nope'], 'There is no run'],
  ])('refuses %j and says why', async (args, why) => {
    expect(await project.cli(...args)).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining(why) });
  });

  it('is cleaned only once its worktree holds nothing unsaved', async () => {
    const { worktree } = await status();
    const clean = async (...flags) => (await project.cli('clean', '--json', ...flags)).json;
    const diff = await project.cli('diff', 'story-001');

    project.write({ 'notes.txt': 'Mine' }, worktree);
    expect(await clean()).toMatchObject({ removed: [], kept: [{ reason: expect.stringContaining('notes.txt') }] });
    project.git('-C', worktree, 'stash', '--include-untracked');
    expect(await clean()).toMatchObject({ removed: [], kept: [{ reason: expect.stringContaining('stash') }] });
    project.git('-C', worktree, 'stash', 'drop');

    expect(await clean('--dry-run')).toEqual({ removed: [{ id: 'story-001', worktree }], kept: [] });
    expect(existsSync(worktree)).toBe(true);
    expect(await clean()).toEqual({ removed: [{ id: 'story-001', worktree }], kept: [] });
    expect([worktree, join(worktree, '../clone')].filter(existsSync)).toEqual([]);
    expect((await project.cli('clean')).stdout).toBe('There is nothing to clean.\n');
    expect(await project.cli('diff', 'story-001')).toEqual(diff);
  });
});

it('shows a story as merged for as long as its base has it', async () => {
  project.git('merge', '--quiet', '--squash', 'story/story-001');
  project.git('commit', '--quiet', '--message', 'Slugs drop accents');
  expect((await project.cli('status')).stdout).toMatch(/^story-001 +merged /m);
  project.git('commit', '--quiet', '--allow-empty', '--message', 'Go on');
  const { stdout } = await project.cli('status', 'story-001');
  expect(stdout).toMatch(/^story-001 is completed, and merged into main/);
  project.git('reset', '--quiet', '--hard', 'main~2');
  expect(await status()).toMatchObject({ status: 'completed', merged: false });
});

it('analyses failures once, refuses a run that does not exist, and files the proposals', async () => {
  const pattern = (...runs: string[]) => ({
    title: 'Documents leave out the empty title',
    explanation: 'Both stories were sent back for it.',
    runs,
    category: 'coverage-gap',
    confidence: 'high',
    proposals: [{ target: 'prompts', path: '.harness/prompts/documenter.md', change: 'Name the empty input.' }],
  });
  const invented = JSON.stringify({ patterns: [pattern('d', 'story-404')] });
  project.write(reportFile('d', { retries: ['documentation'] }));
  project.script({
    analyst: [
      { shell: `echo '${invented}' > "$STORYRUN_OUTPUTS/analysis.json"; storyrun check` },
      { outputs: { 'analysis.json': { patterns: [pattern('d', 'story-001')] } } },
    ],
  });
  expect(await project.cli('analyze', 'a', 'nope')).toMatchObject({ exitCode: 1, stdout: '' });
  expect(await project.cli('analyze', 'a', 'b', '--json')).toMatchObject({ json: { id: null, failures: [] } });
  expect((await project.cli('analyze', '--dry-run')).stdout).toMatch(
    /3 failures in 5 runs[^]*retry +documentation +2 +d, story-001/,
  );
  expect(project.calls('analyst')).toEqual([]);

  const first = await project.cli('analyze');
  expect(first.stdout).toMatch(
    /1\. Documents leave[^]*Runs: d, story-001[^]*copy of the shipped[^]*analyze-001 --file/,
  );
  const [refused, accepted] = project.calls('analyst');
  expect(refused.prompt).toContain('retry `documentation`: 2 times in 2 runs');
  for (const ofStories of ['No stage may change these', 'criteria contradict']) {
    expect(project.calls('implementer')[0].prompt).toContain(ofStories);
    expect(refused.prompt).not.toContain(ofStories);
  }
  expect(refused.shell[0]).toMatchObject({ status: 1, stdout: expect.stringContaining('cites story-404') });
  expect(accepted.prompt).toContain('cites story-404');
  expect((await project.cli('briefs', '--json')).json).toEqual([]);
  expect(read(project.record('analyze-001'), 'report.md')).toContain('Name the empty input.');
  const onDashboard = await detailOf(project.state('analyze-001'), await openHome(home.dir));
  expect(onDashboard.patterns).toEqual([pattern('d', 'story-001')]);

  const { json } = await project.cli('analyze', '--file', '--json');
  expect(json).toMatchObject({ id: 'analyze-001', cost_usd: 0.5, patterns: [{ brief: expect.any(String) }] });
  expect((await project.cli('analyze', 'analyze-001', '--file', '--json')).json).toEqual(json);
  expect(project.calls('analyst')).toHaveLength(2);
  const { filed } = (await project.cli('sync', '--json')).json;
  expect(filed).toMatchObject([{ key: json.patterns[0].brief, ground: 'recurring', origin: { run: 'analyze-001' } }]);
});
