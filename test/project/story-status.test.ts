import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Git } from '../../src/platform/git/command.js';
import { originOf } from '../../src/pool/worker/origin.js';
import { Standings } from '../../src/project/stories/standing.js';
import { fingerprint, makeRepo, writeFiles } from '../support/repo.js';

const CONFIG = { branch_prefix: 'story/', history_dir: '.harness/history' };
const MARK = 'Implemented by the l5 harness story workflow.';

function scene(folder = '.') {
  const repo = makeRepo({ [join(folder, 'a.txt')]: 'one\n' });
  const branch = (id, from, work) => {
    repo.git('checkout', '--quiet', '-B', `story/${id}`, from);
    const tip = work();
    repo.git('checkout', '--quiet', 'main');
    return tip;
  };
  const deliver = (id, files, { from = 'main', ...report } = {}) =>
    branch(id, from, () => {
      const tested_commit = repo.commit(`${id}: Work`, files);
      const file = join(folder, `.harness/history/${id}/report.json`);
      return repo.commit('Report', { [file]: JSON.stringify({ finished_at: '2026-01-01', tested_commit, ...report }) });
    });
  const squash = (id, ...message) =>
    repo.sh(`git merge --squash story/${id}; git commit ${message[0] ?? '-m Squashed'}`);
  const now = (deliveredAt?) =>
    new Standings(Git.at(join(repo.top, folder), repo.env), CONFIG, repo.git('rev-parse', 'main'), deliveredAt);
  return { repo, branch, deliver, squash, now, kind: async (id) => (await now().of(id)).kind };
}

it('tells a story that is absent, completed, merged in any way, or reopened since', async () => {
  const { repo, deliver, squash, now, kind } = scene('package');
  expect(await kind('a')).toBe('absent');
  const [a] = ['a', 'b', 'c'].map((id) => deliver(id, { [`${id}.js`]: id }));
  expect(await now().of('a')).toMatchObject({ kind: 'completed', branch: 'story/a', commit: a });

  repo.sh('git merge --no-ff -m Merged story/a; git cherry-pick main..story/b');
  squash('c');
  repo.git('branch', '-D', 'story/b');
  expect(await Promise.all(['a', 'b', 'c'].map(kind))).toEqual(['merged', 'merged', 'merged']);

  deliver('c', { 'c.js': 'more' }, { from: 'story/c', finished_at: '2026-01-02' });
  expect(await kind('c')).toBe('completed');
  repo.git('update-ref', 'refs/remotes/origin/story/d', deliver('d', { 'd.js': 'd' }));
  repo.git('branch', '-D', 'story/d');
  expect(await kind('d')).toBe('completed');
});

it('calls a story merged when the base took its tip from before a refresh', async () => {
  const { repo, deliver, kind } = scene();
  const old = deliver('a', { 'a.js': 'a' });
  repo.commit('Move on', { 'b.js': 'b' });
  deliver('a', { 'a.js': 'a' }, { finished_at: '2026-01-02' });
  expect(await kind('a')).toBe('completed');
  repo.sh(`git merge --squash ${old}; git commit -m Squashed`);
  expect(await kind('a')).toBe('merged');
});

it('does not call a story merged because it only takes back what its dependency added', async () => {
  const { deliver, squash, kind } = scene();
  deliver('a', { 'a.js': 'a', 'shim.js': 'x' });
  deliver('b', { 'shim.js': null }, { from: 'story/a' });
  squash('a');
  deliver('a', { 'shim.js': null }, { from: 'story/a', finished_at: '2026-01-02' });
  expect([await kind('a'), await kind('b')]).toEqual(['completed', 'completed']);
});

it('tells a revert from a report that was only deleted, and builds nothing on it', async () => {
  const { repo, deliver, squash, now, kind } = scene('package');
  const ids = ['a', 'b', 'c'];
  for (const id of ids) deliver(id, { [`${id}.js`]: id });
  repo.sh('git merge --no-ff -m Merged story/c; git rm -rq package/.harness; git commit -m Tidy');
  repo.sh('git merge --no-ff -m Merged story/a; git revert --no-edit -m 1 HEAD');
  squash('b');
  repo.sh(`git revert --no-commit HEAD; git commit -m 'Revert "Squashed" (#2)'`);
  expect(await Promise.all(ids.map(kind))).toEqual(['reverted', 'reverted', 'merged']);
  expect(await now().foundationFor(ids)).toEqual({ kind: 'missing', ids: ['a', 'b'] });
  repo.git('revert', '--no-edit', 'HEAD');
  expect(await kind('b')).toBe('merged');
});

it('has the pool refuse a reverted story, and tell its dependant why it waits', async () => {
  const { repo, deliver, squash } = scene();
  const mirror = { git: async () => Git.at(repo.top, repo.env) };
  const origin = (id, depends_on?) =>
    originOf(
      mirror,
      { id, baseRef: 'main', commit: repo.git('rev-parse', 'main') },
      { config: CONFIG, story: { depends_on } },
      async () => null,
    );
  deliver('a', { 'a.js': 'a' });
  squash('a');
  expect([await origin('a'), await origin('b', ['a'])]).toMatchObject([{ kind: 'done' }, { kind: 'ready' }]);
  repo.git('revert', '--no-edit', 'HEAD');
  await expect(origin('a')).rejects.toThrow('a was merged, and then reverted');
  expect(await origin('b', ['a'])).toMatchObject({ kind: 'waiting', code: 'dependency_stopped' });
});

it('finds the squash of a story with no report under later edits', async () => {
  const { repo, branch, squash, now } = scene();
  const [a, b] = ['a', 'b'].map((id) => branch(id, 'main', () => repo.commit('Work', { 'a.txt': `${id}\n` })));
  squash('a');
  repo.commit('Edit it', { 'a.txt': 'later\n' });
  const standings = now(async (id) => ({ a, b })[id]);
  expect([(await standings.of('a')).kind, (await standings.of('b')).kind]).toEqual(['merged', 'completed']);
});

it("knows level-five's stories by subject and mark together, and those with no report by their run", async () => {
  const { repo, branch, squash, now, kind } = scene();
  branch('s-1', 'main', () => repo.commit(`s-1: Title\n\n${MARK}`, { 'one.js': '1' }));
  const plain = branch('s-2', 'main', () => repo.commit('s-2: Title', { 'two.js': '2' }));
  expect([await kind('s-1'), await kind('s-2')]).toEqual(['completed', 'absent']);
  expect((await now(async () => plain).of('s-2')).kind).toBe('completed');

  squash('s-1', '--no-edit');
  squash('s-2');
  repo.git('branch', '-D', 'story/s-1', 'story/s-2');
  expect([await kind('s-1'), await kind('s-11')]).toEqual(['merged', 'absent']);
  expect((await now(async () => plain).of('s-2')).kind).toBe('merged');
});

it.each(['new', 'old'])('combines dependencies, or names those that conflict, with %s git', async (age) => {
  const { repo, deliver, squash, now } = scene();
  if (age === 'old') {
    // Refuses what git before 2.38 does not know.
    const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    const script = `#!/bin/sh\ncase "$*" in *--write-tree*) echo 'usage: git merge-tree' >&2; exit 129;; esac\nexec ${real} "$@"\n`;
    writeFiles(repo.dir, { 'bin/git': script });
    repo.env.PATH = `${join(repo.dir, 'bin')}:${repo.env.PATH}`;
  }
  const a = deliver('a', { 'a.txt': 'two\n' });
  deliver('b', { 'b.txt': 'b' });
  deliver('c', { 'a.txt': 'three\n' });
  const dependencies = [{ id: 'a', branch: 'story/a', commit: a, merged: false }];
  deliver('on-a', { 'a.txt': 'four\n' }, { from: 'story/a', dependencies });
  const before = fingerprint(repo.top);

  expect(await now().foundationFor(['a'])).toEqual({ kind: 'ready', commit: a, dependencies });
  expect(await now().foundationFor(['a', 'x'])).toEqual({ kind: 'missing', ids: ['x'] });
  const both = await now().foundationFor(['a', 'b']);
  expect(repo.git('show', `${both.commit}:a.txt`, `${both.commit}:b.txt`)).toBe('two\nb');
  expect(await now().foundationFor(['a', 'b'])).toEqual(both);
  expect(await now().foundationFor(['a', 'b', 'c'])).toEqual({
    kind: 'conflict',
    id: 'c',
    with: 'a',
    paths: ['a.txt'],
  });
  expect(fingerprint(repo.top)).toEqual(before);

  squash('a');
  expect(await now().foundationFor(['b', 'c'])).toMatchObject({ kind: 'conflict', id: 'c', with: null });
  const stacked = await now().foundationFor(['a', 'on-a']);
  expect(repo.git('show', `${stacked.commit}:a.txt`)).toBe('four');
  expect(stacked.dependencies.map(({ merged }) => merged)).toEqual([true, false]);
});
