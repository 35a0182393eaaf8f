import { appendFileSync, existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { parse } from 'yaml';
import { packagePath } from '../../src/platform/package.js';
import { shellQuote } from '../../src/platform/text.js';
import { put, serve } from '../platform/sandbox/scene.js';
import { makeRepo, tempDir, writeFiles, type Repo } from '../support/repo.js';
import { BIN, NODE_PROJECT, cli, envOf } from '../project/support.js';

const hasHarness = ({ top }: Repo) => existsSync(join(top, '.harness'));

/** A PATH on which these are the only agents. `init` only looks for them, so they are empty. */
function pathWith(agents: string[]) {
  const folder = tempDir();
  for (const name of agents) writeFileSync(join(folder, name), '', { mode: 0o755 });
  for (const name of ['node', 'npm', 'git', 'sh', 'stty', 'script', 'mkfifo', 'bwrap']) {
    const program = which.sync(name, { nothrow: true });
    if (program) symlinkSync(program, join(folder, name));
  }
  return folder;
}
const configOf = (repo: Repo) => parse(repo.read('.harness/config.yaml'));
const OPENCODE = { driver: 'acp', command: ['opencode', 'acp'] };

it('takes the first agent that is installed, and only suggests the second as the verifier', async () => {
  const repo = makeRepo(NODE_PROJECT);
  const env = { ...envOf(repo), PATH: pathWith(['opencode', 'gemini']) };
  const { stderr } = await execa(process.execPath, [BIN, 'init', '--yes', '--no-trial'], {
    cwd: repo.top,
    env,
    extendEnv: false,
  });
  expect(stderr).toMatch(/Found Gemini CLI and OpenCode\.\n.*To have OpenCode judge/);
  expect([configOf(repo).agent, configOf(repo).stages]).toEqual([
    { driver: 'acp', command: ['gemini', '--acp'] },
    undefined,
  ]);
  const suggested = /^# stages:[^]*/m.exec(repo.read('.harness/config.yaml'))![0].replace(/^# /gm, '');
  expect(parse(suggested)).toEqual({ stages: { verifier: { agent: OPENCODE } } });
});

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
    '.harness/.gitignore',
    '.harness/.npmignore',
  ]);
  expect(repo.git('diff')).toBe('');
});

it('sets up one package of a monorepo', async () => {
  const inside = Object.entries(NODE_PROJECT).map(([path, text]) => [`packages/a/${path}`, text]);
  const repo = makeRepo({ ...Object.fromEntries(inside), 'package.json': '{}', 'pnpm-lock.yaml': '' });
  const { json } = await cli(repo, ['init', '--yes', '--json', '--no-trial'], { cwd: 'packages/a' });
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
    stderr: expect.stringContaining('untried'),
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
  async function converse(repo: Repo, answers: [question: string, keys: string][], agents: string[] = []) {
    const command = `stty cols 200 rows 50; exec ${[process.execPath, BIN, 'init'].map(shellQuote).join(' ')}`;
    const args =
      process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
    const child = execa('script', args, {
      cwd: repo.top,
      env: { ...envOf(repo), PATH: pathWith(agents) },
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

  it('asks which agent works, and offers another as the verifier', async () => {
    const repo = makeRepo(NODE_PROJECT);
    const answers: [string, string][] = [
      ['Use these settings?', '\r'],
      ['does the work', '\r'],
      ['judges it', '\r'],
    ];
    expect(await converse(repo, answers, ['codex', 'opencode'])).toBe(0);
    expect(configOf(repo)).toMatchObject({ agent: { driver: 'codex' }, stages: { verifier: { agent: OPENCODE } } });
  });

  it('writes on yes, and nothing on Ctrl-C', async () => {
    const repo = makeRepo(NODE_PROJECT);
    expect(await converse(repo, [['Use these settings?', '\x03']])).not.toBe(0);
    expect(hasHarness(repo)).toBe(false);
    expect(await converse(repo, [['Use these settings?', '\r']])).toBe(0);
    expect(hasHarness(repo)).toBe(true);
  });
});

describe('the trial', () => {
  const JEST = packagePath('node_modules/jest/bin/jest.js');
  const withScripts = (scripts: object, more = {}) => ({
    ...NODE_PROJECT,
    'package.json': JSON.stringify({ type: 'module', scripts: { test: 'node --test', ...scripts }, ...more }),
  });
  async function init(files, ...flags: string[]) {
    const repo = makeRepo(files);
    const { exitCode, json, stderr } = await cli(repo, ['init', '--yes', '--json', ...flags]);
    expect([exitCode, ...Object.keys(json)]).toEqual([0, 'root', 'starter', 'settings', 'written']);
    return { settings: json.settings, stderr, config: repo.read('.harness/config.yaml') };
  }

  it('leaves out a check that is red or lacks its program, unless it is skipped', async () => {
    const files = withScripts({ lint: 'echo Bad style; exit 1', typecheck: 'no-such-tsc', 'format:check': 'node -v' });
    const { settings, stderr, config } = await init(files);
    expect(settings).toMatchObject({ check_commands: ['npm run format:check'], test_report: 'junit.xml' });
    expect(stderr).toMatch(/Left out the check `npm run lint`[^]*Bad style[^]*The suite passes/);
    expect(config).toContain('# - npm run lint\n# - npm run typecheck\n');
    expect((await init(files, '--no-trial')).settings.check_commands).toHaveLength(3);
  });

  it('gets a report through a wrapper that hands its arguments on', async () => {
    const { settings } = await init({
      'package.json': JSON.stringify({ scripts: { test: 'sh run.sh' }, devDependencies: { jest: 'file:stub' } }),
      'stub/package.json': '{"name": "jest", "version": "1.0.0"}',
      'run.sh': `node ${JEST} "$@"`,
      'add.test.js': "it('adds', () => expect(1 + 1).toBe(2));",
    });
    expect(settings).toMatchObject({
      test_command: expect.stringMatching(/^npm test -- --ci/),
      test_report: 'test-report.json',
      test_selection_command: expect.stringContaining('{file}'),
    });
  });

  it('takes the plain script where a wrapper writes no report', async () => {
    const { settings, stderr } = await init({ ...withScripts({ test: 'sh bin/jest' }), 'bin/jest': 'node --test' });
    expect([settings.test_command, settings.test_report, settings.test_selection_command]).toEqual([
      'npm test',
      undefined,
      undefined,
    ]);
    expect(stderr).toContain('wrote no report');
  });

  it('leaves out a selection command that fails', async () => {
    const script = `case "$*" in *--runTestsByPath*) exit 2;; esac; node ${JEST} "$@"`;
    const { settings } = await init({
      'package.json': '{"scripts": {"test": "sh bin/jest"}}',
      'bin/jest': script,
      'add.test.js': "it('adds', () => expect(1 + 1).toBe(2));",
    });
    expect([settings.test_report, settings.test_selection_command]).toEqual(['test-report.json', undefined]);
  });

  it('keeps the commands of a suite that is red, and names what fails', async () => {
    const { settings, stderr } = await init({ ...NODE_PROJECT, 'src/add.js': 'export const add = () => 0;' });
    expect(settings).toMatchObject({ test_report: 'junit.xml', test_selection_command: expect.any(String) });
    expect(stderr).toMatch(/has 1 failing test[^]*adds[^]*not seen to pass/);
  });

  it('keeps everything when the setup fails, and shows why', async () => {
    const files = {
      ...withScripts({ lint: 'exit 1' }, { dependencies: { a: 'file:a' } }),
      'package-lock.json': 'Torn',
    };
    const { settings, stderr } = await init(files);
    expect(settings).toMatchObject({ setup_command: 'npm ci', check_commands: ['npm run lint'] });
    expect(stderr).toMatch(/the setup command exited[^]*npm error/);
  });

  it('writes the settings untried at Ctrl-C', async () => {
    const repo = makeRepo(NODE_PROJECT);
    const args = [BIN, 'init', '--test-command', 'sleep 300 && ./t'];
    const child = execa(process.execPath, args, { cwd: repo.top, env: envOf(repo), extendEnv: false, reject: false });
    child.stderr.on('data', (text) => String(text).includes('Running the suite') && child.kill('SIGINT'));
    expect(await child).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('untried') });
    expect(repo.read('.harness/config.yaml')).toContain('test_command: sleep 300 && ./t');
  });

  it("adds the tests of a project's second language as a check, if they pass", async () => {
    // The Go starter wins by its files, and the person's own command stands in for Go.
    const files = { ...NODE_PROJECT, 'go.mod': '', 'a.go': '', 'b.go': '', 'c.go': '' };
    const checksOf = async (more) =>
      (await init({ ...files, ...more }, '--test-command', 'test -f go.mod')).settings.check_commands ?? [];
    expect(await checksOf({})).toContain('npm test');
    expect(await checksOf({ 'src/add.js': '' })).not.toContain('npm test');
  });
});

describe('the trial and the sandbox', () => {
  const DEFAULT_HOME = { STORYRUN_HOME: '' };
  const withScripts = (scripts: object) => ({
    ...NODE_PROJECT,
    'package.json': JSON.stringify({ type: 'module', scripts: { test: 'node --test', ...scripts } }),
  });

  it('runs in the sandbox, and below no dot folder', async () => {
    const repo = makeRepo(withScripts({ lint: 'test ! -e ~/secret && case $PWD in */.*) exit 1;; esac' }));
    put(join(repo.env.HOME, 'secret'), 'x');
    const { json, stderr } = await cli(repo, ['init', '--yes', '--json'], { env: DEFAULT_HOME });
    expect(json.settings.check_commands).toEqual(['npm run lint']);
    expect(stderr).toContain('The suite passes');
    expect(() => repo.sh('npm run lint')).toThrow();
  });

  it('keeps what fails only there, beside a check that fails anywhere, and prints the lines that cure it', async () => {
    const database = await serve('rows');
    const repo = makeRepo({
      ...withScripts({ lint: 'exit 1', typecheck: 'grep x ~/.typesrc' }),
      'test/rows.test.js': `import { execSync } from 'node:child_process';
import test from 'node:test';
test('reads rows', () => void execSync('curl -sSf http://localhost:${database.port}'));`,
    });
    put(join(repo.env.HOME, '.typesrc'), 'x');

    const { json, stderr } = await cli(repo, ['init', '--yes', '--json'], { env: DEFAULT_HOME });

    expect(json.settings).toMatchObject({
      test_report: 'junit.xml',
      test_selection_command: expect.any(String),
      check_commands: ['npm run typecheck'],
    });
    expect(stderr).toContain(`refused a connection to localhost:${database.port}, ~/.typesrc.`);
    const config = join(repo.top, '.harness/config.yaml');
    expect(repo.read('.harness/config.yaml')).not.toMatch(/^sandbox/m);
    appendFileSync(config, `agent: {driver: command, command: [node]}\n${/^sandbox:\n( .*\n?)+/m.exec(stderr)![0]}`);
    expect((await cli(repo, ['doctor', '--json'], { env: DEFAULT_HOME })).json.checks).toContainEqual(
      expect.objectContaining({ name: 'baseline', status: 'ok' }),
    );
  });

  it('writes the config, names the cure and runs nothing, where the sandbox cannot start', async () => {
    const [bin, ran] = [tempDir(), join(tempDir(), 'ran')];
    const refusal = '#!/bin/sh\necho "No permission to make a namespace" >&2; exit 1';
    writeFiles(bin, { bwrap: refusal, 'sandbox-exec': refusal });
    const repo = makeRepo(withScripts({ lint: `touch ${ran}` }));
    const { exitCode, stderr } = await cli(repo, ['init', '--yes'], { env: { PATH: `${bin}:${repo.env.PATH}` } });
    expect([exitCode, existsSync(ran)]).toEqual([0, false]);
    expect(stderr).toMatch(/untried.*cannot start: No permission[^]*`sandbox: none`/);
    expect(repo.read('.harness/config.yaml')).toContain('\n  - npm run lint\n');
    repo.sh('npm run lint');
    expect(existsSync(ran)).toBe(true);
  });
});
