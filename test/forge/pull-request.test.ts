import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { publishPullRequest } from '../../src/forge/pull-request.js';
import { Git } from '../../src/platform/git/command.js';
import { keepOldTip } from '../../src/platform/git/repository/old-tips.js';
import { Remote } from '../../src/platform/git/repository/push.js';
import { configSchema } from '../../src/project/config/schema.js';
import { initialState } from '../../src/run/state/state.js';
import { fakeGitHub } from '../support/github.js';
import { addRemote, repository } from '../refresh/scene.js';

let hub;
beforeEach(async () => (hub = await fakeGitHub()));
afterEach(() => hub.stop());

function scene() {
  const repo = repository();
  const { folder, root, env, git, commit } = repo;
  commit('main', null, { 'README.md': 'Shop\n' });
  const bare = addRemote(git, folder, hub);
  const config = configSchema.parse({ test_command: 'true', github: { repository: 'acme/shop', api_url: hub.url } });
  function deliver(id: string, from = 'main', on = [], report = `Report of ${id}`) {
    const [branch, history] = [`story/${id}`, `.harness/history/${id}`];
    const files = { [id]: id, [`${history}/report.md`]: report, [`${history}/report.json`]: '{}' };
    const where = { root, top: root, dir: join(folder, 'runs/shop', id), record: join(folder, 'records', id) };
    const dependencies = on.map(({ id, branch, delivered }) => ({ id, branch, commit: delivered, merged: false }));
    const run = { id, title: `Add ${id}`, branch, baseRef: 'main', base: git('rev-parse', from), dependencies };
    const state = initialState({ ...run, where: { ...where, worktree: join(where.dir, 'worktree') } } as never);
    return { ...state, completed: true, delivered: commit(branch, from, files) };
  }
  const pace = { writeGapMs: 0, readRetries: 0, retryWaitMs: 0 };
  const pr = (state, more = {}) => publishPullRequest(state, { config, env, pace, ...more });
  return { ...repo, bare, deliver, pr };
}

it('opens one pull request, though the answer is lost, and changes no config', async () => {
  const { deliver, pr, root } = scene();
  const a = deliver('a');
  const config = readFileSync(join(root, '.git/config'), 'utf8');
  hub.faults.push({ on: 'POST /pulls', after: true, answer: 'drop' });
  expect(await pr(a)).toMatchObject({ action: 'opened', base: 'main', pushed: true, number: 1 });
  expect(await pr(a)).toMatchObject({ action: 'unchanged', pushed: false });
  expect(hub.writes()).toEqual(['POST /pulls']);
  expect(hub.pulls).toMatchObject([{ title: 'a: Add a', body: expect.stringContaining('Report of a') }]);
  expect(hub.tipOf('story/a')).toBe(a.delivered);
  expect(readFileSync(join(root, '.git/config'), 'utf8')).toBe(config);

  hub.pulls[0].state = 'closed';
  expect((await pr(a, { unasked: true })).action).toBe('closed');
  expect(await pr(a)).toMatchObject({ action: 'opened', number: 2 });
  Object.assign(hub.pulls[1], { state: 'closed', merged_at: '2030-01-01T00:00:00Z' });
  expect((await pr(a)).action).toBe('merged');
});

it("replaces the tip that a refresh carried over, and never somebody else's commits", async () => {
  const { deliver, pr, commit, git, root, env } = scene();
  const old = deliver('a');
  await pr(old);
  const theirs = commit('theirs', 'story/a', { fix: 'By a colleague' });
  git('push', '--quiet', 'origin', 'theirs:story/a');
  commit('main', 'main', { news: 'More' });
  await keepOldTip(Git.at(root, env), 'a', old.delivered);
  const a = deliver('a', 'main', [], 'A newer report');

  await expect(pr(a)).rejects.toThrow('has commits that yours lacks');
  // As if theirs had arrived between the look and the push.
  const push = new Remote(Git.at(root, env), 'origin').push({ ...a, commit: a.delivered }, old.delivered);
  await expect(push).rejects.toThrow('stale info');
  expect(hub.tipOf('story/a')).toBe(theirs);

  git('cherry-pick', theirs);
  expect(await pr(a)).toMatchObject({ action: 'updated', notes: [expect.stringContaining('1 commit of main')] });
  expect([hub.tipOf('story/a'), hub.pulls.length]).toEqual([git('rev-parse', 'story/a'), 1]);
  expect(hub.pulls[0].body).toContain('1 later commit');
  expect(hub.pulls[0].body).toContain('A newer report');
});

it('stacks a dependant, and retargets it once GitHub has merged the dependency', async () => {
  const { deliver, pr } = scene();
  const [a, other] = [deliver('a'), deliver('other')];
  const b = deliver('b', 'story/a', [a]);
  expect((await pr(b)).base).toBe('story/a');
  expect(hub.tipOf('story/a')).toBe(a.delivered);
  expect((await pr(deliver('c', 'story/b', [a, b]))).base).toBe('story/b');
  expect((await pr(deliver('d', 'story/a', [a, other]))).base).toBe('main');
  expect(hub.pulls[2].body).toContain('`story/a`, `story/other`');

  await pr(a);
  Object.assign(hub.pulls[3], { state: 'closed', merged_at: '2030-01-01T00:00:00Z' });
  expect(await pr(b)).toMatchObject({ action: 'updated', notes: [expect.stringContaining('storyrun refresh b')] });
  expect(hub.pulls[0].base.ref).toBe('main');
});

it("takes a build's report from its record", async () => {
  const { deliver, pr, commit } = scene();
  const run = { ...deliver('build-001'), kind: 'build', build: { spec: { title: 'A shelf' } }, branch: 'build/1' };
  mkdirSync(run.where.record, { recursive: true });
  writeFileSync(join(run.where.record, 'report.md'), '# PASS: A shelf');
  await pr({ ...run, delivered: commit('build/1', 'main', { app: 'Shelf' }) });
  expect(hub.pulls).toMatchObject([{ title: 'build-001: A shelf', body: expect.stringContaining('# PASS') }]);
});

it('pushes nothing without a token, or past the pre-push hook', async () => {
  const { deliver, pr, root, env } = scene();
  const a = deliver('a');
  await expect(pr(a, { env: { ...env, GH_TOKEN: 'wrong' } })).rejects.toThrow('401');
  writeFileSync(join(root, '.git/hooks/pre-push'), '#!/bin/sh\necho Not today >&2; exit 1\n', { mode: 0o755 });
  await expect(pr(a)).rejects.toThrow('Not today');
  expect([hub.tipOf('story/a'), hub.pulls]).toEqual(['', []]);
});

it.each([
  [true, true],
  [false, false],
])(
  'opens one from the fork that it pushes to, with a token that may push there: %s',
  async (mayPush, maintainerCanModify) => {
    const { deliver, pr, git, bare, folder, env } = scene();
    // This stands in for ssh, and serves the bare repository whatever is asked for.
    writeFileSync(join(folder, 'ssh'), `#!/bin/sh\nfor last; do :; done\nexec \${last%% *} '${bare}'\n`, {
      mode: 0o755,
    });
    git('remote', 'set-url', 'origin', 'git@127.0.0.1:acme/shop.git');
    git('remote', 'set-url', '--push', 'origin', 'git@127.0.0.1:me/shop.git');
    hub.mayPushToFork = mayPush;
    const overSsh = { env: { ...env, GIT_SSH: join(folder, 'ssh'), GIT_SSH_VARIANT: 'simple' } };
    const a = deliver('a');
    expect([(await pr(a, overSsh)).action, (await pr(a, overSsh)).action]).toEqual(['opened', 'unchanged']);
    expect(hub.pulls.map((pull) => [pull.head.label, pull.maintainer_can_modify])).toEqual([
      ['me:story/a', maintainerCanModify],
    ]);
  },
);
