import { join } from 'node:path';
import { UserError } from '../../../src/platform/errors.js';
import * as git from '../../../src/platform/git/repository/repository.js';
import { fingerprint, makeRepo, tempDir } from '../../support/repo.js';
import { FILES } from './support.js';

it('finds the top from a folder, and refuses a place that is no checkout', async () => {
  const repo = makeRepo(FILES);
  expect(await git.findTop(join(repo.top, 'src'))).toBe(repo.top);
  await expect(git.findTop(tempDir())).rejects.toThrow(/is not in a git repository/);
  await expect(git.findTop(join(repo.top, '.git'))).rejects.toThrow(UserError);
  await expect(git.findTop(join(repo.top, 'gone'))).rejects.toThrow(/is not there/);
});

describe('the base', () => {
  it.each(['main', 'master', 'trunk'])('is %s, though another branch is checked out', async (branch) => {
    const repo = makeRepo(FILES, { branch });
    repo.git('checkout', '-qb', 'feature');
    repo.commit();
    expect(await git.resolveBase(repo.top)).toEqual({ ref: branch, commit: repo.base });
  });

  it('is the current branch when nothing names a trunk', async () => {
    const repo = makeRepo(FILES, { branch: 'stable' });
    expect(await git.resolveBase(repo.top)).toEqual({ ref: 'stable', commit: repo.base });
  });

  it("is the remote's default: the local branch, or else the remote's copy", async () => {
    const repo = makeRepo(FILES, { branch: 'release' });
    const top = join(repo.dir, 'clone');
    repo.git('clone', '-q', '-o', 'upstream', '.', top);
    const ahead = repo.sh(
      'git branch main; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m x; git rev-parse @',
      top,
    );
    expect(await git.resolveBase(top)).toEqual({ ref: 'release', commit: ahead });
    repo.sh('git checkout -q main; git branch -D release', top);
    expect(await git.resolveBase(top)).toEqual({ ref: 'upstream/release', commit: repo.base });
  });

  it('is what is asked for, or a refusal', async () => {
    const repo = makeRepo(FILES);
    repo.git('tag', '-am', 'One', 'v1');
    expect(await git.resolveBase(repo.top, 'v1')).toEqual({ ref: 'v1', commit: repo.base });
    for (const ref of ['nope', '--all', '', 'HEAD:a.txt', '^HEAD', 'v1..main']) {
      await expect(git.resolveBase(repo.top, ref)).rejects.toThrow(/no branch, tag or commit named/);
    }
    await expect(git.resolveBase(makeRepo(FILES, { commit: false }).top)).rejects.toThrow(/no commits yet/);
  });
});

it('answers without changing anything, the index included', async () => {
  const repo = makeRepo(FILES);
  const second = repo.commit('Second: é');
  repo.sh('git tag only-a-tag; git mv a.txt "a b.txt"; mkdir new; touch new/é; touch -t 200001010000 src/b.txt');
  const before = fingerprint(repo.top);
  expect(await git.uncommittedPaths(repo.top)).toEqual(['a b.txt', 'a.txt', 'new/é']);
  expect(await git.branchTip(repo.top, 'main')).toBe(second);
  expect(await git.branchTip(repo.top, 'only-a-tag')).toBeNull();
  expect(await git.isCheckedOut(repo.top, 'main')).toBe(true);
  expect(await git.isCheckedOut(repo.top, 'mai')).toBe(false);
  expect(await git.readAt(repo.top, second, 'a.txt')).toBe('a\n');
  expect(await git.readAt(repo.top, second, 'a b.txt')).toBeUndefined();
  expect(await git.recentSubjects(repo.top, 1)).toEqual(['Second: é']);
  expect(await git.isAncestor(repo.top, repo.base, second)).toBe(true);
  expect(await git.isAncestor(repo.top, second, repo.base)).toBe(false);
  expect(await git.isAncestor(repo.top, '1'.repeat(40), second)).toBe(false);
  expect(fingerprint(repo.top)).toEqual(before);
});

it("leaves a bot's commits out of the subjects", async () => {
  const repo = makeRepo(FILES);
  for (const author of ['Abbot', 'dependabot[bot]', 'Renovate Bot'])
    repo.git('commit', '--allow-empty', `--author=${author} <a@example.com>`, '-m', `By ${author}`);
  expect(await git.recentSubjects(repo.top, 3)).toEqual(['By Abbot']);
});

it('has no subjects before the first commit', async () => {
  expect(await git.recentSubjects(makeRepo(FILES, { commit: false }).top, 5)).toEqual([]);
});

it('knows a branch name', async () => {
  for (const name of ['story/s-1', 'é']) expect(await git.isValidBranchName(name)).toBe(true);
  for (const name of ['', '-x', 'HEAD', 'a..b', 'a b', 'a.lock', 'a/', '@{-1}', 'a\0']) {
    expect([name, await git.isValidBranchName(name)]).toEqual([name, false]);
  }
});
