import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../src/platform/package.js';
import { isAlive, until } from '../support/project.js';
import { fingerprint, makeRepo, tempDir, type Files, type Repo } from '../support/repo.js';
import { BIN, NODE_PROJECT, cli, envOf } from '../project/support.js';

const AGENT = 'agent: {driver: command, command: [node, agent.js]}\nsandbox: none\n';
const configured = (config: string, files: Files = {}) =>
  makeRepo({ ...files, '.harness/config.yaml': `${AGENT}${config}\n` });

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

async function doctor(repo: Repo, env = {}) {
  const TMPDIR = tempDir();
  const { exitCode, json } = await cli(repo, ['doctor', '--json'], { env: { TMPDIR, ...env } });
  const checks = Object.fromEntries(json.checks.map((check) => [check.name, check]));
  const proofs = Object.fromEntries(json.proofs.map((proof) => [proof.gate, proof]));
  expect(json.ok).toBe(exitCode === 0);
  return { exitCode, checks, proofs, left: [TMPDIR, join(repo.dir, 'home/trials')].flatMap(namesIn) };
}

async function initialised(files: Files) {
  const repo = makeRepo(files);
  await cli(repo, ['init', '--yes']);
  repo.sh(`echo '${AGENT}' >> .harness/config.yaml`);
  return repo;
}

it("finds init's config sound, and leaves no trace", async () => {
  const repo = await initialised(NODE_PROJECT);
  const before = fingerprint(repo.top);
  const { exitCode, checks, proofs, left } = await doctor(repo);
  expect(checks).toMatchObject({
    baseline: { status: 'ok', message: expect.stringContaining('1 test') },
    selection: { status: 'ok' },
    control: { status: 'ok' },
  });
  expect(proofs).toMatchObject({
    census: { status: 'full' },
    'fails-before': { status: 'full' },
    checks: { status: 'none' },
  });
  expect({ exitCode, left, after: fingerprint(repo.top) }).toEqual({ exitCode: 0, left: [], after: before });
});

it("reads real jest's report, through init's commands", async () => {
  const jest = `node ${packagePath('node_modules/jest/bin/jest.js')}`;
  const repo = await initialised({
    'package.json': JSON.stringify({ scripts: { test: jest } }),
    'add.test.js': "describe('add', () => { it('adds', () => expect(1 + 1).toBe(3)); it.skip('later', () => {}); });",
    'broken.test.js': "require('./missing');",
  });
  expect((await doctor(repo)).checks.baseline.evidence.toSorted()).toEqual([
    expect.stringMatching(/^add.test.js > add > adds: .*Expected: 3/),
    expect.stringMatching(/^broken.test.js: .*Cannot find module/),
  ]);
});

it('fails a suite that needs a file which is not committed, and keeps its output', async () => {
  const repo = configured('test_command: grep -q KEY .env', { '.gitignore': '.env' });
  repo.write({ '.env': 'KEY=1' });
  const { exitCode, checks, proofs } = await doctor(repo);
  expect({ exitCode, proofs }).toEqual({ exitCode: 1, proofs: {} });
  expect(checks.baseline).toMatchObject({ status: 'broken', next: expect.stringContaining('copy_files') });
  expect(readFileSync(checks.baseline.log, 'utf8')).toContain('.env');

  repo.sh('echo "copy_files: [.env]" >> .harness/config.yaml');
  const mended = await doctor(repo);
  expect(mended).toMatchObject({
    exitCode: 0,
    proofs: { census: { status: 'none', next: expect.stringContaining('test_report') } },
  });
});

it('warns when the tests load the checkout, as an editable install does, or cannot be selected', async () => {
  const files = { 'src/a.sh': 'A=1', 'test/a.sh': '. "$CHECKOUT/src/a.sh"' };
  const repo = configured('test_command: sh test/a.sh\ntest_selection_command: sh {name}\nsource_dirs: src', files);
  const { checks } = await doctor(repo, { CHECKOUT: repo.top });
  expect(checks).toMatchObject({ control: { status: 'warning' }, selection: { status: 'warning' } });
});

it('names everything that is broken at once', async () => {
  const repo = makeRepo({
    '.harness/config.yaml':
      'test_command: echo ok\nbase_branch: nope\nagent: {driver: command, command: [no-such-agent]}\nsandbox: none\n',
    '.harness/stories/s1.yaml': 'story: {id: s1, title: T}\n',
    '.harness/schemas/story.json': '{}',
  });
  const { exitCode, checks } = await doctor(repo, { STORYRUN_TEMPORAL_BIN: join(repo.dir, 'none') });
  const broken = Object.keys(checks).filter((name) => checks[name].status === 'broken');
  expect({ exitCode, broken }).toEqual({ exitCode: 1, broken: ['temporal', 'config', 'agent', 'stories', 'base'] });
  expect(checks.schemas.status).toBe('warning');
});

it('ends the suite and tears down when it is interrupted', async () => {
  const repo = configured('test_command: echo $$ > "$OUT/pid"; exec sleep 300\nteardown_command: touch "$OUT/down"');
  const [OUT, TMPDIR] = [tempDir(), tempDir()];
  const options = { cwd: repo.top, env: { ...envOf(repo), OUT, TMPDIR }, extendEnv: false, reject: false };
  const child = execa(process.execPath, [BIN, 'doctor'], options);
  const pid = await until(
    'the suite',
    () => existsSync(join(OUT, 'pid')) && Number(readFileSync(join(OUT, 'pid'), 'utf8')),
  );
  expect(isAlive(pid)).toBe(true);
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(1);
  expect([isAlive(pid), readdirSync(OUT), readdirSync(join(repo.dir, 'home/trials'))]).toEqual([
    false,
    ['down', 'pid'],
    [],
  ]);
});
