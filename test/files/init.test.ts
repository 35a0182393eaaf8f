import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { shellQuote } from '../../src/core/text.js';
import { type Repo, makeRepo } from '../support/repo.js';
import { BIN, NODE_PROJECT, cli, envOf } from './support.js';

const hasHarness = ({ top }: Repo) => existsSync(join(top, '.harness'));

it('writes a project that validates, and says what it wrote', async () => {
  const repo = makeRepo(NODE_PROJECT, { branch: 'trunk', name: 'my project' });
  const { exitCode, json } = await cli(repo, ['init', '--yes', '--json'], { cwd: 'src' });
  expect(exitCode).toBe(0);
  expect(json).toMatchObject({ root: repo.top, starter: 'npm with node:test', settings: { base_branch: 'trunk' } });
  expect(repo.git('ls-files', '--others').split('\n')).toEqual(json.written.toSorted());

  for (const file of json.written) expect(repo.read(file)).not.toContain(repo.dir);
  for (const file of ['.harness/config.yaml', '.harness/examples/story-001.yaml']) {
    const schema = /\$schema=(\S+)/.exec(repo.read(file))![1]!;
    expect(JSON.parse(repo.read(join(dirname(file), schema))).type).toBe('object');
  }
  expect((await cli(repo, ['validate', '--json'])).json).toEqual([]);
  repo.sh('cp .harness/examples/story-001.yaml .harness/stories/');
  expect((await cli(repo, ['validate', '--json'])).json).toMatchObject([{ ok: true, warnings: [] }]);
});

it('overwrites nothing', async () => {
  const own = {
    '.harness/config.yml': 'test_command: ./t\n',
    '.harness/standards/ours.md': 'Ours',
    '.harness/schemas/story.json': '{}',
  };
  const repo = makeRepo({ ...NODE_PROJECT, ...own });
  const { json } = await cli(repo, ['init', '--yes', '--json']);
  expect(json.written).toEqual([
    '.harness/examples/story-001.yaml',
    '.harness/schemas/config.json',
    '.harness/.prettierrc',
  ]);
  expect(repo.git('diff')).toBe('');
});

it('sets up one package of a monorepo', async () => {
  const inside = Object.entries(NODE_PROJECT).map(([path, text]) => [`packages/a/${path}`, text]);
  const repo = makeRepo({ ...Object.fromEntries(inside), 'package.json': '{}', 'pnpm-lock.yaml': '' });
  const { json } = await cli(repo, ['init', '--yes', '--json'], { cwd: 'packages/a' });
  expect(json).toMatchObject({
    root: join(repo.top, 'packages/a'),
    starter: 'pnpm with node:test',
    settings: { tests_dir: ['test/'] },
  });
});

it('works before the first commit', async () => {
  const repo = makeRepo(NODE_PROJECT, { commit: false });
  expect(await cli(repo, ['init', '--yes'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('storyrun doctor'),
  });
});

it('writes nothing until it has a test command that can fail', async () => {
  const repo = makeRepo({ 'package.json': '{"scripts": {"test": "echo ok"}}' });
  expect(await cli(repo, ['init', '--yes'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--test-command'),
  });
  expect((await cli(repo, ['init', '--yes', '--test-command', './t || true'])).stderr).toContain('cannot fail');
  expect(hasHarness(repo)).toBe(false);
  expect((await cli(repo, ['init', '--test-command', './t'])).exitCode).toBe(0);
  expect(repo.read('.harness/config.yaml')).toContain('\ntest_command: ./t\n');
});

it('asks for --yes when there is no terminal', async () => {
  const repo = makeRepo(NODE_PROJECT);
  expect(await cli(repo, ['init'])).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/node:test[^]*--yes/) });
  expect(hasHarness(repo)).toBe(false);
});

describe('on a terminal', () => {
  /** Types each answer once its question has appeared. */
  async function converse(repo: Repo, answers: [question: string, keys: string][]) {
    const command = `stty cols 200 rows 50; exec ${[process.execPath, BIN, 'init'].map(shellQuote).join(' ')}`;
    const args =
      process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
    const child = execa('script', args, {
      cwd: repo.top,
      env: envOf(repo),
      extendEnv: false,
      reject: false,
      timeout: 100_000,
    });
    let seen = '';
    child.stdout.on('data', (text) => {
      seen += text;
      if (!answers[0] || !seen.includes(answers[0][0])) return;
      seen = '';
      child.stdin.write(answers.shift()![1]);
    });
    return (await child).exitCode;
  }

  it('asks for what it did not find', async () => {
    const repo = makeRepo({ 'a.c': '' });
    const exitCode = await converse(repo, [
      ['runs all tests', 'true\r'],
      ['cannot fail', '\x7f\x7f\x7f\x7f./t\r'],
      ['JUnit', 'out.xml\r'],
      ['one test file', '\r'],
      ['installs', '\r'],
    ]);
    expect(exitCode).toBe(0);
    expect(repo.read('.harness/config.yaml')).toMatch(
      /^test_command: .\/t$[^]*^test_report: out.xml$[^]*^# setup_command/m,
    );
  });

  it('writes on yes, and nothing on Ctrl-C', async () => {
    const repo = makeRepo(NODE_PROJECT);
    expect(await converse(repo, [['Use these settings?', '\x03']])).not.toBe(0);
    expect(hasHarness(repo)).toBe(false);
    expect(await converse(repo, [['Use these settings?', '\r']])).toBe(0);
    expect(hasHarness(repo)).toBe(true);
  });
});
