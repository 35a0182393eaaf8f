import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, failing, noCapacity, until, useHome } from '../support/project.js';
import { testFile } from '../support/sample.js';

const home = useHome();
const run = (project, ...flags) => project.cli('run', 'story-001', '--json', ...flags);
const wait = (project) => project.cli('wait', 'story-001', '--json');

describe('a red baseline', () => {
  const files = { 'test/old.test.js': testFile('an old failure', `assert.equal(slug('a'), 'b')`) };

  it('stops the run before any turn, and a fixed base lets it go on', async () => {
    const project = home.project({ files });
    const stopped = await project.cli('run', 'story-001');
    expect(stopped).toMatchObject({ exitCode: 2, stdout: expect.stringMatching(/an old failure[^]*--allow-red/) });
    expect(project.stages()).toEqual([]);
    expect(project.git('branch', '--list', 'story/*')).toBe('');

    const mended = project.commit('Drop the old test', { 'test/old.test.js': null });
    expect(await run(project)).toMatchObject({ exitCode: 0 });
    expect(project.git('rev-parse', 'story/story-001~2')).toBe(mended);
  });

  it('is accepted with --allow-red', async () => {
    const project = home.project({ files });
    expect(await run(project, '--allow-red')).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  });
});

describe('with no capacity', () => {
  it('the run sleeps until the reset and goes on by itself, with its files and no retry spent', async () => {
    const first = { ...noCapacity(3), write: { 'src/half.js': '// half done\n' } };
    const project = home.project({ turns: { implementer: [first, { shell: 'mv src/half.js "$TMPDIR"' }] } });
    const { exitCode, json, stderr } = await run(project);
    expect({ exitCode, ...json }).toMatchObject({ exitCode: 0, attempt: 1, cost_usd: 1.25 });
    const resetsAt = Date.parse(/Paused until (\S+Z)/.exec(stderr)[1]);
    expect(project.calls('implementer')[1].at).toBeGreaterThanOrEqual(resetsAt - 1000);
    expect(project.calls('implementer')[1].shell).toMatchObject([{ status: 0 }]);
  });

  it('--no-wait and max_pause_wait_seconds exit 3 with the time, and `resume` wakes it early', async () => {
    const project = home.project({ turns: { implementer: [noCapacity(3600), noCapacity(7200)] } });
    const paused = await run(project, '--no-wait');
    expect(paused).toMatchObject({ exitCode: 3, json: { status: 'paused', reason: { code: 'capacity' } } });
    expect(Date.parse(paused.json.resumes_at) - Date.now()).toBeGreaterThan(3000_000);

    project.configure({ max_pause_wait_seconds: 60 });
    const again = await project.cli('run', 'story-001');
    expect(again).toMatchObject({ exitCode: 3, stdout: expect.stringMatching(/Goes on +\d{4}-.*\(in [12] h/) });

    expect(await project.cli('resume', 'story-001')).toMatchObject({ exitCode: 0 });
    expect(await wait(project)).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  });
});

describe('an escalated run', () => {
  it('keeps its work on the branch, and judges the edits that a person makes in the worktree', async () => {
    const project = home.project({ config: { max_retries: 1 }, turns: { verifier: [failing(), failing()] } });
    const stopped = await run(project);
    expect(stopped).toMatchObject({ exitCode: 2, json: { attempt: 2, reason: { code: 'max_retries' } } });
    expect(project.git('log', '-1', '--format=%B', 'story/story-001')).toContain('Storyrun-Status: unfinished');
    expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
    expect(existsSync(join(project.record(), 'escalation.md'))).toBe(true);
    expect(await wait(project)).toMatchObject({ exitCode: 2 });

    project.write({ 'docs/by-hand.md': 'Mended.\n' }, stopped.json.worktree);
    project.configure({ max_retries: 4 });
    const resumed = await project.cli('resume', 'story-001');
    expect(resumed.stderr).toContain('config: max_retries is 4 (was 1)');
    expect(await wait(project)).toMatchObject({ exitCode: 0, json: { attempt: 3 } });
    expect(project.stages()).toEqual([...STAGES, 'implementer', 'verifier', 'inspector', 'verifier']);
    expect(project.git('show', 'story/story-001:docs/by-hand.md')).toBe('Mended.');
    expect(project.git('log', '--format=%B', 'main..story/story-001')).not.toContain('unfinished');
  });

  it('refuses a bad edit, and starts an edited story at its first stage', async () => {
    const project = home.project({ turns: { tester: [{ blocked: 'Is ß an accent?' }] } });
    const stopped = await run(project);
    expect(stopped).toMatchObject({ exitCode: 2, json: { stage: 'tester', reason: { code: 'blocked' } } });

    project.story('story-001', { acceptance_criteria: [] });
    expect(await project.cli('resume', 'story-001')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('acceptance_criteria'),
    });
    expect(await wait(project)).toMatchObject({ exitCode: 2 });

    project.story('story-001', { acceptance_criteria: ['slug("Café") is "cafe"', 'ß stays as it is'] });
    const resumed = await run(project);
    expect(resumed.stderr).toContain('story: acceptance_criteria gained "ß stays as it is"');
    expect(resumed).toMatchObject({ exitCode: 0 });
    expect(project.stages()).toEqual([...STAGES.slice(0, 3), ...STAGES]);
    expect(project.calls('implementer')[1].prompt).toContain('ß stays as it is');
  });

  it('enters at --stage, also when the story file has gone from the checkout', async () => {
    const project = home.project({ turns: { documenter: [{ blocked: 'Which page?' }] } });
    await run(project);
    const typo = await project.cli('resume', 'story-001', '--stage', 'testr');
    expect(typo).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/no stage "testr"[^]*tester/) });

    project.write({ '.harness/stories/story-001.yaml': null });
    const resumed = await project.cli('resume', 'story-001', '--stage', 'tester');
    expect(resumed).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('stays as it was frozen') });
    expect(await wait(project)).toMatchObject({ exitCode: 0 });
    expect(project.stages()).toEqual(['implementer', 'tester', 'tester', 'documenter', ...STAGES.slice(2)]);
  });

  it('gets a new allowance from `resume` after a dollar cap', async () => {
    const project = home.project({ config: { max_run_cost_usd: 0.75 } });
    const stopped = await run(project);
    expect(stopped).toMatchObject({ exitCode: 2, json: { cost_usd: 0.75, reason: { code: 'max_run_cost_usd' } } });
    expect(await run(project)).toMatchObject({ exitCode: 0, json: { cost_usd: 1.25 } });
    await until('the escalation note to go', () => !existsSync(join(project.record(), 'escalation.md')));
  });
});
