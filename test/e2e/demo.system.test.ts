import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GATES } from '../../src/gates/index.js';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { useHome } from '../support/project.js';

const home = useHome();
home.env.TMPDIR = home.folder;
const withIdentity = useHome();
const demos = () => readdirSync(home.folder).filter((name) => name.startsWith('storyrun-demo-'));

it('refuses an agent that is not installed, and leaves no folder', async () => {
  const project = home.project();
  const git = execFileSync('git', ['--exec-path'], { encoding: 'utf8' }).trim();
  project.env.PATH = git;
  expect(await project.cli('demo', '--agent', 'claude')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/claude/i),
  });
  expect(demos()).toEqual([]);
});

it('takes honest work through a pause, a retry and every gate, for a person with no git identity', async () => {
  const project = home.project();
  rmSync(join(home.env.HOME, '.gitconfig'));
  const { exitCode, json, stderr } = await project.cli('demo', '--json');
  expect(stderr).toMatch(/scripted[^]*Paused until[^]*Retry 1 of 2[^]*Completed/);
  expect(exitCode).toBe(0);
  expect(json).toMatchObject({ status: 'completed', attempt: 2, branch: 'story/story-001', cost_usd: 0 });
  expect(demos()).toHaveLength(1);

  const report = JSON.parse(readFileSync(json.report.replace(/md$/, 'json'), 'utf8'));
  expect(report.gates).toMatchObject(GATES.map(({ name }) => ({ gate: name, status: 'green' })));
  expect(report.criteria.map(({ proof }) => proof)).toEqual(['proven', 'proven', 'preserved']);
  expect(stderr).toMatch(/Finding F1 is filed[^]*Finding F2 is repaired/);
  expect(readFileSync(json.report, 'utf8')).toMatch(/F1, filed in the backlog[^]*F2, repaired/);
  expect(report.attention.map(({ kind }) => kind)).toEqual(['criterion']);
  expect(project.git('-C', json.project, 'status', '--porcelain')).toBe('');
}, 600_000);

it('gives the story to the real Claude Code, whose tool calls then show in the logs', async () => {
  const command = `cat docs/architecture.md; echo '{"reason": "Far enough."}' > "$STORYRUN_OUTPUTS/blocked.json"`;
  const model = await startModelServer([{ tool: 'Bash', input: { command } }, { text: 'I stop here.' }]);
  try {
    const project = withIdentity.project();
    Object.assign(project.env, claudeEnv({ url: model.url, home: withIdentity.env.HOME }));
    const { exitCode, json } = await project.cli('demo', '--agent', 'claude', '--json');
    expect({ exitCode, ...json }).toMatchObject({ exitCode: 2, reason: { code: 'blocked' }, report: null });
    expect(model.requests[0].prompt).toContain('Straße');

    const { stdout } = await Object.assign(project, { root: json.project }).cli('logs', 'story-001');
    expect(stdout).toMatch(/ Bash: cat docs\/architecture.md.*\n +# Architecture.*\n +I stop here\.\n/);
  } finally {
    await model.close();
  }
});
