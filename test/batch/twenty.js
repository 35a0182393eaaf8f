// npm run check:many -- [COUNT]. Runs that many stories at once in one repository; CONTRIBUTING.md has the method.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { provideServerBinary } from '../../dist/engine/binary.js';
import { progressOn } from '../../dist/engine/progress.js';
import { SAMPLE_CONFIG, SAMPLE_FILES } from '../support/sample.js';
import { featureFiles, featureStory, featureTurns } from './features.js';

const [given = '20', ...rest] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(given) || rest.length > 0) {
  console.error('Give one number: how many stories run at once. The default is 20.');
  process.exit(1);
}
const ids = Array.from({ length: Number(given) }, (_, at) => `feature-${at + 1}`);
const LOCK_ERROR = /\.lock\b|cannot lock|could not lock|unable to lock|database is locked|another git process/i;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'storyrun-many-')));
const [root, home, agentDir] = ['project', 'home', 'agent'].map((name) => join(folder, name));
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  STORYRUN_HOME: home,
  STORYRUN_TEMPORAL_BIN: (await provideServerBinary(process.env, progressOn(process.stderr))).path,
  GIT_CONFIG_NOSYSTEM: '1',
};
const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
const cli = (...args) =>
  spawnSync(process.execPath, [here('../../bin/storyrun.js'), ...args], {
    cwd: root,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });

function write(dir, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
    fs.writeFileSync(join(dir, name), text);
  }
}

function makeProject() {
  // No implementer ends until all have begun, so the stories cannot but overlap.
  const begun = `ls '${agentDir}/claims' | grep -c '\\.implementer\\.1$'`;
  const shell = `[ "$(${begun})" -lt ${ids.length} ] || touch '${agentDir}/all-begun'`;
  const turns = Object.assign({}, ...ids.map((id) => featureTurns(id, { shell, waitFor: 'all-begun' })));
  const agent = {
    driver: 'command',
    command: [process.execPath, here('../support/scripted-agent.js'), join(agentDir, 'script.json')],
  };
  const config = {
    ...SAMPLE_CONFIG,
    agent,
    pipeline: 'quick',
    max_parallel_stories: ids.length,
    proof_budget_seconds: 0,
  };
  write(agentDir, { 'script.json': JSON.stringify({ turns }) });
  write(folder, { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
  write(root, {
    ...SAMPLE_FILES,
    '.harness/config.yaml': stringify(config),
    ...Object.fromEntries(ids.map((id) => [`.harness/stories/${id}.yaml`, stringify(featureStory(id))])),
  });
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all');
  git('commit', '--quiet', '--message', 'Start');
  return git('rev-parse', 'HEAD');
}

function checkBranch({ id, status, commit, attempt, reason }, base) {
  assert.equal(status, 'completed', `${id} is ${status}: ${reason?.message}`);
  assert.equal(attempt, 1, `${id} took ${attempt} attempts`);
  assert.equal(git('rev-parse', `story/${id}`), commit);
  assert.equal(git('rev-parse', `${commit}~2`), base);
  assert.deepEqual(git('diff', '--name-only', base, `${commit}~1`).split('\n'), featureFiles(id));
  assert.equal(JSON.parse(git('show', `${commit}:.harness/history/${id}/report.json`)).id, id);
}

function lockErrorsIn(stderr) {
  const logs = ['logs', 'engine']
    .map((name) => join(home, name))
    .filter(fs.existsSync)
    .flatMap((dir) =>
      fs
        .readdirSync(dir)
        .filter((name) => name.endsWith('.log'))
        .map((name) => join(dir, name)),
    );
  assert.ok(logs.length > 0, "The engine's logs were not found.");
  const events = ids.map((id) => join(root, '.harness/runs', id, 'events.log'));
  const texts = [stderr, ...[...logs, ...events].map((file) => fs.readFileSync(file, 'utf8'))];
  return texts.flatMap((text) => text.split('\n')).filter((line) => LOCK_ERROR.test(line));
}

try {
  const base = makeProject();
  const startedAt = Date.now();
  const { status, stdout, stderr } = cli('run', '--all', '--json');
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  assert.ok(stdout, stderr);
  const runs = JSON.parse(stdout);
  assert.deepEqual(
    runs.map(({ id }) => id),
    ids,
  );
  for (const run of runs) checkBranch(run, base);
  assert.equal(status, 0);
  assert.equal(fs.readdirSync(join(agentDir, 'claims')).length, 3 * ids.length, 'A turn ran twice.');
  assert.deepEqual(lockErrorsIn(stderr), []);
  assert.deepEqual(
    fs.readdirSync(join(root, '.git'), { recursive: true }).filter((name) => name.endsWith('.lock')),
    [],
  );
  assert.deepEqual([git('status', '--porcelain'), git('rev-parse', 'HEAD')], ['', base]);
  git('fsck', '--strict');

  for (const id of ids) git('merge', '--quiet', '--no-edit', `story/${id}`);
  execFileSync('sh', ['-c', SAMPLE_CONFIG.test_command], { cwd: root, env });
  assert.equal(cli('run', '--all', '--json').stdout.trim(), '[]');
  console.log(`${ids.length} stories at once left ${ids.length} correct branches and no lock errors, in ${seconds} s.`);
} catch (error) {
  console.error(`${error.message}\nThe project and the home are kept in ${folder}.`);
  process.exitCode = 1;
} finally {
  cli('down');
  if (!process.exitCode) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
