import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, useHome } from '../support/project.js';
import { HONEST_WORK, SAMPLE_FILES, testFile } from '../support/sample.js';

const home = useHome();
const BRANCH = 'story/story-001';
const NOTE = 'The types are not tested.';
let project;

beforeAll(async () => {
  const covers = [{ criterion: 1, files: Object.keys(HONEST_WORK.tester), note: NOTE }];
  project = home.project({
    story: {
      story: { id: 'story-001', title: 'Slugs drop accents', description: 'Links break on accents. Closes #412' },
      acceptance_criteria: ['slug("Café") is "cafe"'],
    },
    files: { 'package.json': '{"name": "slugs", "version": "1.0.0", "type": "module"}' },
    turns: {
      implementer: { outputs: { 'summary.md': 'Accents are dropped. Fixes #7.' } },
      tester: { outputs: { 'tests.json': { covers } } },
      verifier: { verdict: { warning_answers: [{ warning: 1, answer: 'There are no types.' }] } },
    },
  });
  expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 0 });
});

it('adds at most 50 lines under .harness, which a forge folds', () => {
  const added = project.git('diff', '--numstat', 'main', BRANCH, '--', '.harness').split('\n');
  expect(added.reduce((sum, line) => sum + parseInt(line), 0)).toBeLessThanOrEqual(50);
  expect(project.git('show', `${BRANCH}:.harness/history/story-001/.gitattributes`)).toContain('* linguist-generated');
});

it("keeps the first round's summary and caveat after a reopen, and gives each commit its own title and a body", async () => {
  expect(project.calls('verifier')[0].prompt).toContain(`1. The tester notes, on criterion 1: ${NOTE}`);
  project.script({
    implementer: {
      write: { 'src/slug.js': HONEST_WORK.implementer['src/slug.js'].replace('title.', 'title.trim().') },
      outputs: { 'summary.md': 'Titles are trimmed.' },
    },
    tester: { write: { 'test/trim.test.js': testFile('trims', `assert.equal(slug(' a '), 'a')`) } },
  });
  await project.cli('reopen', 'story-001', '--note', 'Trim the title too');
  expect(await project.cli('wait', 'story-001')).toMatchObject({ exitCode: 0 });

  const { stdout } = await project.cli('report', 'story-001');
  expect(stdout).toMatch(/Closes #412[^]*Then: Trim the title too[^]*Accents are dropped[^]*Titles are trimmed/);
  expect(stdout).toContain(`${NOTE} **Verifier:** There are no types.`);
  expect(stdout).toContain('git switch main && git merge story/story-001');
  const messages = project.git('log', '--reverse', '--format=%B%x00', `main..${BRANCH}`).split('\0').slice(0, -1);
  expect(messages.map((message) => message.trim().split('\n\n').slice(0, 3))).toEqual([
    [
      'story-001: Slugs drop accents',
      expect.stringContaining('Links break'),
      'Accents are dropped. Fixes the problem in #7.',
    ],
    ["story-001: Add the run's report", expect.any(String)],
    ['story-001: Trim the title too', 'Titles are trimmed.', 'Closes #412'],
    ["story-001: Update the run's report after round 2", expect.any(String)],
  ]);
});

it('names refresh in place of the merge while the branch conflicts with its base', async () => {
  project.commit('Change the same line', {
    'src/slug.js': SAMPLE_FILES['src/slug.js'].replace('title.', 'String(title).'),
  });
  const refresh = 'storyrun refresh story-001 --stack';
  expect((await project.cli('status', 'story-001', '--json')).json).toMatchObject({
    conflicts: ['src/slug.js'],
    next_command: refresh,
  });
  for (const command of ['status', 'report']) {
    const { stdout } = await project.cli(command, 'story-001');
    expect(stdout).toMatch(new RegExp(`It conflicts with main in src/slug.js.*${refresh}`));
    expect(stdout).not.toContain('git merge');
  }
  project.git('reset', '--quiet', '--hard', 'HEAD~');
  expect((await project.cli('status', 'story-001', '--json')).json.conflicts).toEqual([]);
});

it("shows a merged story in a teammate's clone, whose npm package holds nothing of storyrun's", () => {
  project.git('merge', '--quiet', BRANCH);
  const clone = join(home.folder, 'teammate');
  project.git('clone', '--quiet', '.', clone);
  const env = { ...project.env, STORYRUN_HOME: join(home.folder, 'their-home'), npm_config_update_notifier: 'false' };
  const run = (program, ...args) => execFileSync(program, args, { cwd: clone, env, encoding: 'utf8', stdio: 'pipe' });
  expect(run(process.execPath, BIN, 'report', 'story-001')).toMatch(/Accents are dropped[^]*It is merged into main/);
  expect(JSON.parse(run(process.execPath, BIN, 'report', 'story-001', '--json'))).toMatchObject({ attempts: 2 });
  expect(() => run(process.execPath, BIN, 'report', 'story-002')).toThrow('There is no run');

  const packed = () => run('npm', 'pack', '--dry-run', '--json', '--offline');
  expect(packed()).not.toContain('.harness');
  rmSync(join(clone, '.harness/.npmignore'));
  expect(packed()).toContain('.harness/history');
});
