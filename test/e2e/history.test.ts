import { DAY, reportFile } from '../history/runs.js';
import { useHome } from '../support/project.js';

const home = useHome();

it('forecasts a run from the history, announces each part, and adds the run to it', async () => {
  const project = home.project({
    config: { setup_command: 'true', history_retention_days: 30 },
    files: { ...reportFile('a', { at: Date.now() - 40 * DAY }), ...reportFile('b'), ...reportFile('c') },
    turns: { tester: { waitFor: 'go' } },
  });
  const main = project.git('rev-parse', 'main');
  const run = project.start('run', 'story-001');
  await project.called('tester');
  const { seconds_left } = (await project.cli('status', 'story-001', '--json')).json;
  expect(Math.round(seconds_left / 300)).toBe(4);
  project.release('go');

  const { stderr, exitCode } = await run.done;
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(
    /starts from main.*\n.*Usually 40 min\. It costs about \$5\.00.*\n.*`storyrun prune` is due.* 1 report/,
  );
  expect(stderr).toContain('Setting up the worktree (usually 20 s)');
  expect(stderr).toContain('Running the suite on the candidate (usually 2 min)');
  expect(stderr).toContain('implementer, attempt 1 (usually 20 min)');
  expect(project.git('rev-parse', 'main')).toBe(main);
  expect((await project.cli('report', 'story-001', '--json')).json.commands).toMatchObject([
    { command: 'suite', runs: 2 },
    { command: 'setup', runs: 2 },
  ]);
  expect((await project.cli('stats', '--json')).json).toMatchObject({ runs: 4, cost_usd: 16.25 });

  expect(await project.cli('analyze', '--json')).toMatchObject({ exitCode: 0, json: { id: null, failures: [] } });
  expect(project.calls('analyst')).toEqual([]);
});

it('analyses failures once, refuses a run that does not exist, and files the proposals', async () => {
  const pattern = (...runs: string[]) => ({
    title: 'Tests leave out the empty title',
    explanation: 'Both stories were sent back for it.',
    runs,
    category: 'coverage-gap',
    confidence: 'high',
    proposals: [{ target: 'standards', path: '.harness/standards/tests.md', change: 'Test the empty input.' }],
  });
  const invented = JSON.stringify({ patterns: [pattern('a', 'story-404')] });
  const retries = ['validation'];
  const project = home.project({
    files: { ...reportFile('a', { retries }), ...reportFile('b', { retries }), ...reportFile('c') },
    turns: {
      analyst: [
        { shell: `echo '${invented}' > "$STORYRUN_OUTPUTS/analysis.json"; storyrun check` },
        { outputs: { 'analysis.json': { patterns: [pattern('a', 'b')] } } },
      ],
    },
  });
  expect(await project.cli('analyze', 'a', 'nope')).toMatchObject({ exitCode: 1, stdout: '' });
  expect((await project.cli('analyze', '--dry-run')).stdout).toMatch(
    /2 failures in 3 runs[^]*retry +validation +2 +a, b/,
  );

  const first = await project.cli('analyze');
  expect(first.stdout).toMatch(/1\. Tests leave out[^]*Runs: a, b[^]*analyze analyze-001 --file/);
  const [refused, accepted] = project.calls('analyst');
  expect(refused.prompt).toContain('retry `validation`: 2 times in 2 runs');
  expect(refused.shell[0]).toMatchObject({ status: 1, stdout: expect.stringContaining('cites story-404') });
  expect(accepted.prompt).toContain('cites story-404');
  expect((await project.cli('briefs', '--json')).json).toEqual([]);
  expect((await project.cli('report', 'analyze-001')).stdout).toContain('Test the empty input.');

  const { json } = await project.cli('analyze', '--file', '--json');
  expect(json).toMatchObject({ id: 'analyze-001', cost_usd: 0.5, patterns: [{ brief: expect.any(String) }] });
  expect((await project.cli('analyze', 'analyze-001', '--file', '--json')).json).toEqual(json);
  expect(project.calls('analyst')).toHaveLength(2);
  const { filed } = (await project.cli('sync', '--json')).json;
  expect(filed).toMatchObject([{ key: json.patterns[0].brief, ground: 'recurring', origin: { run: 'analyze-001' } }]);
});
