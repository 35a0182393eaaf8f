import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { claudeFolder } from '../support/claude.js';
import { until, useHome } from '../support/project.js';

const home = useHome();
const PLUGIN = fileURLToPath(new URL('../../plugin', import.meta.url));

// Stands where the person's agent would: it asks the guard about some calls, and files a brief as its skill says.
const AGENT = `
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const kit = require('node:path').dirname(process.env.STORYRUN_DEBT);
const allows = (tool_name, tool_input) => spawnSync(process.execPath, [process.argv[1], kit + '/policy.json'],
  { input: JSON.stringify({ tool_name, tool_input, cwd: process.cwd() }) }).status === 0;
const finding = { title: 'Empty slugs', body: 'Greek gives nothing.', category: 'robustness', severity: 2, confidence: 'high', paths: ['src/slug.js'] };
const file = process.env.TMPDIR + '/finding.json';
fs.writeFileSync(file, JSON.stringify(finding));
console.log(JSON.stringify({
  prompt: fs.readFileSync(kit + '/../prompt.md', 'utf8'),
  writes: ['.harness/stories/story-002.yaml', 'src/slug.js'].map((path) => allows('Write', { file_path: process.cwd() + '/' + path })),
  runs: ['storyrun briefs --add f', 'git log', 'storyrun resume story-001', 'git checkout .'].map((command) => allows('Bash', { command })),
  filed: spawnSync('storyrun', ['briefs', '--add', file, '--json'], { encoding: 'utf8' }).stdout,
}));`;

it("opens the agent with the project's context, lets it write only stories, and lets it file a brief", async () => {
  const command = [process.execPath, '-e', AGENT, join(PLUGIN, '../dist/guard.cjs')];
  const project = home.project({
    config: { agent: { driver: 'command', command } },
    files: { '.harness/standards/a.md': 'Use tabs.' },
  });
  const { exitCode, stdout } = await project.cli('assist', 'What is wrong?');
  const seen = JSON.parse(stdout);

  expect(exitCode).toBe(0);
  expect(seen.prompt).toMatch(/There has been no run yet[^]*Use tabs/);
  expect(seen).toMatchObject({ writes: [true, false], runs: [true, true, false, false] });
  const { key } = JSON.parse(seen.filed);
  await until('the brief', async () => (await project.cli('briefs', key, '--json')).json.status === 'filed');
  expect(project.git('status', '--porcelain')).toBe('');
});

it('refuses a finding that lacks a field, and names it', async () => {
  const project = home.project({ files: { 'finding.json': '{"title": "Half"}' } });
  expect(await project.cli('briefs', '--add', 'finding.json')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('at body'),
  });
});

it('ships its four skills as a plugin that Claude Code accepts', () => {
  const env = { HOME: home.folder, PATH: process.env.PATH, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
  expect(
    execFileSync(join(claudeFolder, 'claude'), ['plugin', 'validate', PLUGIN], { env, encoding: 'utf8' }),
  ).toContain('Validation passed');
  expect(readdirSync(join(PLUGIN, 'skills'))).toEqual([
    'diagnose-escalation',
    'explain-run',
    'file-brief',
    'write-story',
  ]);
});
