import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, makeRepo } from '../../support/repo.js';
import { BRANCH, FILES, start } from './support.js';

async function ready(repo?) {
  const run = await start(repo);
  run.write({ 'a.txt': 'changed\n' });
  return { ...run, commit: (await run.candidate()).commit };
}

it('adds one branch and nothing else, whatever the agent did with git', async () => {
  const repo = makeRepo(FILES);
  repo.sh('git branch other; git tag v1; echo s > a.txt; git stash -q; echo x > new; git add new; echo y > src/b.txt');
  const before = fingerprint(repo.top);
  const { workspace, agent, candidate } = await start(repo);
  expect(agent('git remote; git stash list; git branch --show-current; git describe --tags')).toBe(`${BRANCH}\nv1`);
  agent(`echo 1 > a.txt; git commit -qam one; git branch -D other; git tag -d v1; git checkout -qb mine
    echo 2 > a.txt; git stash -q; git stash clear; git config core.hooksPath .husky; git gc -q --prune=now
    echo 'exit 1' > .git/hooks/pre-commit`);

  const { commit } = await candidate('s-1: Title\n\n# not a comment');
  expect(await workspace.publish(commit, BRANCH, null)).toBe('published');
  expect(fingerprint(repo.top)).toEqual({ ...before, refs: { ...before.refs, [`refs/heads/${BRANCH}`]: commit } });
  expect(repo.git('show', `${BRANCH}:a.txt`)).toBe('1');
  expect(repo.git('log', '-1', '--format=%P %B', BRANCH)).toBe(`${repo.base} s-1: Title\n\n# not a comment\n`);

  await workspace.removeTrees();
  repo.git('fsck', '--full');
});

it('shares no object file between the worktree and the repository', async () => {
  const { workspace, store } = await start();
  const linkedIn = (folder: string) =>
    readdirSync(folder, { recursive: true }).filter((name) => {
      const stats = lstatSync(join(folder, name));
      return stats.isFile() && stats.nlink > 1;
    });
  expect(linkedIn(workspace.worktreeDir)).toEqual([]);
  expect(linkedIn(join(store, 'objects'))).not.toEqual([]);
});

it.each([
  ['a plain fetch', 'git fetch -q . main'],
  ['a stash', 'echo x > a.txt; git stash -q'],
  ['a refreshed index', 'touch -t 200001010000 a.txt; git status'],
  ['a setting', 'git config a.b c'],
  ['a hook', 'echo x > .git/hooks/pre-commit'],
  ['a new file', 'echo x > new'],
])('control: the fingerprint notices %s', (_, script) => {
  const repo = makeRepo(FILES);
  const before = fingerprint(repo.top);
  expect(fingerprint(repo.top)).toEqual(before);
  repo.sh(script);
  expect(fingerprint(repo.top)).not.toEqual(before);
});

it('moves its own branch, is safe to repeat, and leaves one that the person moved', async () => {
  const { repo, workspace, commit } = await ready();
  expect(await workspace.publish(commit, BRANCH, null)).toBe('published');
  expect(await workspace.publish(commit, BRANCH, null)).toBe('published');
  const second = await workspace.commitTree(commit, repo.base, 'Another');
  expect(await workspace.publish(second, BRANCH, null)).toBe('moved');
  expect(await workspace.publish(second, BRANCH, commit)).toBe('published');
  repo.git('branch', '-f', BRANCH, 'main');
  expect(await workspace.publish(commit, BRANCH, second)).toBe('moved');
  expect(repo.git('rev-parse', BRANCH)).toBe(repo.base);
});

it.each([
  ['in the checkout', `git checkout -q ${BRANCH}`],
  ['in a linked worktree', `git worktree add -q ../linked ${BRANCH}`],
  ['and being rebased', `git checkout -q ${BRANCH}; git rebase --root --exec false || git branch | grep rebasing`],
])('never moves a branch that is checked out %s', async (_, script) => {
  const { repo, workspace, commit } = await ready();
  repo.sh(`git branch ${BRANCH}; ${script}`);
  expect(await workspace.publish(commit, BRANCH, repo.base)).toBe('checked-out');
  expect(repo.git('rev-parse', BRANCH)).toBe(repo.base);
});

it('names a branch that is in the way', async () => {
  const repo = makeRepo(FILES);
  repo.git('branch', 'story');
  const { workspace, commit } = await ready(repo);
  await expect(workspace.publish(commit, BRANCH, null)).rejects.toThrow(/could not be written.*refs\/heads\/story'/s);
});

it('runs no hook for its bookkeeping', async () => {
  const repo = makeRepo(FILES);
  const mark = join(repo.dir, 'ran');
  for (const name of ['post-checkout', 'reference-transaction', 'post-index-change', 'pre-auto-gc']) {
    repo.write({ [`../hooks/${name}`]: `#!/bin/sh\ntouch '${mark}'\nexit 1\n` });
  }
  repo.git('config', '--global', 'core.hooksPath', join(repo.dir, 'hooks'));
  const { workspace, write, checkOut } = await start(repo);
  write({ 'a.txt': 'changed\n' });
  const commit = await checkOut();
  await workspace.restore(repo.base);
  await workspace.resetHead(repo.base);
  expect(await workspace.publish(commit, BRANCH, null)).toBe('published');
  expect(existsSync(mark)).toBe(false);

  expect(() => repo.git('checkout', '-q', BRANCH)).toThrow();
  expect(existsSync(mark)).toBe(true);
});
