import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { until, useHome } from '../support/project.js';

const home = useHome();

it('runs a sentence on the quick pipeline with every gate, and leaves the checkout clean', async () => {
  const text = 'slug("Café"): "cafe", # not $(touch x)\n- and `nothing` else';
  const project = home.project({
    config: { stages: { tester: { skills: ['fixtures'] } } },
    files: { 'AGENTS.md': 'Use tabs.\n', '.harness/skills/fixtures/SKILL.md': 'Build fixtures with make.\n' },
  });
  project.git('branch', 'story/quick-007');
  const { exitCode, json } = await project.cli('run', '-m', text, '--json');

  expect([exitCode, json.id]).toEqual([0, 'quick-008']);
  expect(project.stages()).toEqual(['implementer', 'tester', 'verifier']);
  expect(project.git('status', '--porcelain')).toBe('');
  expect(parse(project.git('show', 'story/quick-008:.harness/stories/quick-008.yaml')).acceptance_criteria).toEqual([
    text,
  ]);
  const { gates } = JSON.parse(project.git('show', 'story/quick-008:.harness/history/quick-008/report.json'));
  expect(gates).toHaveLength(8);
  expect(project.calls().map(({ prompt }) => prompt.includes('Build fixtures with make.'))).toEqual([
    false,
    true,
    false,
  ]);
  expect(project.calls()[0].prompt).toContain('- `AGENTS.md`');
});

it('lets the docs pipeline change any document and no source, also after a resume', async () => {
  const work = { write: { 'README.md': '# Slugs\n', 'src/slug.js': 'export const slug = () => "";\n' } };
  const project = home.project({ turns: { documenter: [{ blocked: 'Which page?' }, work] } });
  expect((await project.cli('run', 'story-001', '--pipeline', 'docs')).exitCode).toBe(2);
  expect((await project.cli('run', 'story-001', '--pipeline', 'quick')).stderr).toContain(
    'already started on the docs',
  );
  expect((await project.cli('run', 'story-001')).exitCode).toBe(0);

  expect(project.stages()).toEqual(['documenter', 'documenter', 'verifier']);
  expect(project.git('diff', '--name-only', 'main', 'story/story-001~1')).toBe('README.md\ndocs/architecture.md');
});

it.each([
  [['run'], 'either stories or -m'],
  [['run', '-m', ' '], 'is empty'],
  [['run', '-m', 'Trim it', '--pipeline', 'qick'], 'quick'],
  [['run', 'story-001'], 'fixtures/SKILL.md'],
])('refuses %j, and makes nothing', async (args, cause) => {
  const project = home.project({ config: { stages: { documenter: { skills: ['fixtures'] } } } });
  const { exitCode, stderr } = await project.cli(...args);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(existsSync(join(project.root, '.harness/runs'))).toBe(false);
});

it('has an agent draft standards and an architecture document, once', async () => {
  const outputs = { 'standards.md': '# Rules', 'architecture.md': '# Parts' };
  const project = home.project({
    config: { architecture_docs: ['README.md'] },
    turns: { explorer: { outputs, waitFor: 'go' } },
  });
  const interrupted = project.start('init', '--explore');
  await until('the turn', () => project.calls().length > 0);
  interrupted.child.kill('SIGKILL');
  project.release('go');
  const { exitCode, json } = await project.cli('init', '--explore', '--json');
  const drafts = ['.harness/standards/project.md', '.harness/docs/architecture.md'];

  expect([exitCode, json.written.slice(-2)]).toEqual([0, drafts]);
  expect(drafts.map((path) => readFileSync(join(project.root, path), 'utf8'))).toEqual(['# Rules\n', '# Parts\n']);
  expect((await project.cli('init', '--explore', '--json')).json.written).toEqual([]);
  expect(project.stages()).toEqual(['explorer']);
});

it('follows or resumes the run of the same sentence, and starts another for a new one', async () => {
  const text = 'slug("Café") is "cafe"';
  const project = home.project({ turns: { 'quick-001/tester': [{ waitFor: 'go', blocked: 'Which accents?' }] } });
  const idOf = async (...args) => (await project.cli('run', '--json', '-m', ...args)).json.id;
  expect(await Promise.all([idOf(text, '--detach'), idOf(text, '--detach')])).toEqual(['quick-001', 'quick-001']);
  await project.called('tester');
  expect(await idOf(` ${text}\n`, '--detach')).toBe('quick-001');
  project.release('go');
  expect((await project.cli('wait', 'quick-001')).exitCode).toBe(2);
  expect(await idOf(`${text}, too`)).toBe('quick-002');

  expect((await project.cli('run', '-m', text, '--json')).json).toMatchObject({ id: 'quick-001', status: 'completed' });
  const own = project.calls().filter(({ id }) => id === 'quick-001');
  expect(own.map(({ stage }) => stage)).toEqual(['implementer', 'tester', 'tester', 'verifier']);
});
