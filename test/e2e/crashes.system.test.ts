import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath, thisBuild } from '../../src/platform/package.js';
import { followedAgain, freeze, kill, part } from '../support/crash.js';
import { STAGES, isAlive, until, useHome } from '../support/project.js';
import { SAMPLE_CONFIG } from '../support/sample.js';
import { withClient } from '../support/temporal.js';

const home = useHome({ TEMPORAL_ADDRESS: undefined });
const wait = (project) => project.cli('wait', 'story-001', '--json');

function newerStoryrun() {
  const root = join(home.folder, 'newer');
  for (const name of ['bin', 'dist', 'package.json', 'pipelines', 'prompts', 'schemas'])
    cpSync(packagePath(name), join(root, name), { recursive: true });
  symlinkSync(packagePath('node_modules'), join(root, 'node_modules'));
  const build = { ...thisBuild(), version: '99.0.0', id: 'newer', workflows: 'other-rules' };
  writeFileSync(join(root, 'dist/build.json'), JSON.stringify(build));
  return join(root, 'bin/storyrun.js');
}

describe('one story, with no command given to it', () => {
  const turns = { implementer: { waitFor: 'implemented' }, tester: { waitFor: 'tested' } };
  const project = home.project({ turns });
  const [suites, go] = ['suites', 'go'].map((name) => join(project.agentDir, name));
  const treesTested = () => readFileSync(suites, 'utf8').trim().split('\n');

  it('keeps its turn through a killed worker and server, and takes a result that came while they were frozen', async () => {
    const held = `if grep -q normalize src/slug.js; then until [ -e '${go}' ]; do sleep 0.1; done; fi`;
    const witness = `git rev-parse 'HEAD^{tree}' >> '${suites}'`;
    project.configure({ test_command: `${witness}; ${held}; ${SAMPLE_CONFIG.test_command}` });
    await project.cli('run', 'story-001', '--detach');
    const { pid } = await project.called('implementer');

    await kill(home, 'worker', 'server');
    await followedAgain(project);
    expect(isAlive(pid)).toBe(true);

    await freeze(home, ['worker', 'server'], async () => {
      project.release('implemented');
      await until('the turn to end', () => !isAlive(pid));
    });
    await project.called('tester');
  });

  it('keeps its turn through the loss of the database, and an upgrade of the worker', async () => {
    const { pid } = await project.called('tester');
    const history = () =>
      withClient(home, (client) => client.workflow.getHandle(project.state().workflowId).describe());
    const before = await history();

    await freeze(home, ['keeper'], async () => {
      await kill(home, 'worker', 'server');
      rmSync(join(home.dir, 'engine/temporal.db'));
    });
    await followedAgain(project);
    const reseeded = await history();
    expect(reseeded.runId).not.toBe(before.runId);

    const old = await part(home, 'worker');
    execFileSync(process.execPath, [newerStoryrun(), 'up'], { env: home.env, stdio: 'pipe' });
    expect(isAlive(old.pid)).toBe(false);
    await followedAgain(project);
    expect(isAlive(pid)).toBe(true);
    expect((await history()).runId).not.toBe(reseeded.runId);
    project.release('tested');
  });

  it('keeps its suite through the same, and ends with no turn or suite started twice', async () => {
    await until('a suite on the candidate', () => {
      const { candidate, where } = project.state();
      const store = ['--git-dir', join(where.dir, 'store.git')];
      return candidate && treesTested().includes(project.git(...store, 'rev-parse', `${candidate.commit}^{tree}`));
    });
    await kill(home, 'worker', 'server');
    await followedAgain(project);
    await freeze(home, ['worker', 'server'], async () => {
      project.release('go');
      await until('the report', () => existsSync(join(project.state().where.dir, 'clone/junit.xml')));
    });

    await until('the end', () => project.state().completed, 180_000);
    expect(project.stages()).toEqual(STAGES);
    expect(treesTested()).toEqual([...new Set(treesTested())]);
    expect(await wait(project)).toMatchObject({ exitCode: 0, json: { attempt: 1, cost_usd: 1.25 } });
  });
});

it('cancels just after a crash, rebuilds a deleted worktree, clears stale locks, and keeps count', async () => {
  const forgetful = { outputs: { 'tests.json': null } };
  const tester = [{ waitFor: 'never' }, { waitFor: 'deleted' }, { ...forgetful, waitFor: 'crashed' }, forgetful, {}];
  const project = home.project({ turns: { tester }, config: { stages: { tester: { max_reruns: 2 } } } });
  await project.cli('run', 'story-001', '--detach');
  const { pid, cwd } = await project.called('tester');

  await kill(home, 'worker');
  expect(await project.cli('cancel', 'story-001')).toMatchObject({ exitCode: 0 });
  expect(isAlive(pid)).toBe(false);
  expect(await wait(project)).toMatchObject({ exitCode: 4 });
  expect(project.git('show', 'story/story-001:test/accents.test.js')).toContain('Café');

  for (const tree of ['worktree', 'clone']) writeFileSync(join(project.state().where.dir, tree, '.git/index.lock'), '');
  project.script({ tester: tester.map((turn) => ({ ...turn, shell: 'git add --all && grep normalize src/slug.js' })) });
  await project.cli('run', 'story-001', '--detach');
  expect((await project.called('tester', 2)).shell).toMatchObject([{ status: 0 }]);

  rmSync(cwd, { recursive: true });
  expect((await project.cli('status', 'story-001', '--json')).json.reason.code).toBe('worktree_deleted');
  // As an agent would that writes by full path.
  project.write({ 'test/accents.test.js': '// all alone\n' }, cwd);
  project.release('deleted');
  const rebuilt = await project.called('tester', 3);
  expect(rebuilt.shell).toMatchObject([{ status: 0 }]);
  expect(rebuilt.prompt).toContain('The worktree was deleted during the turn');

  await kill(home, 'worker');
  rmSync(cwd, { recursive: true });
  project.release('crashed');
  expect((await project.called('tester', 4)).shell).toMatchObject([{ status: 0 }]);
  expect(await wait(project)).toMatchObject({ exitCode: 2, json: { reason: { code: 'max_reruns' } } });
  expect([project.calls('implementer').length, project.calls('tester').length]).toEqual([1, 4]);
});
