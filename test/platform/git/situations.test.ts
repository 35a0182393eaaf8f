import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { worktreeDirOf } from '../../../src/platform/git/workspace/layout.js';
import { missingTools } from '../../../src/platform/git/repository/repository.js';
import { fingerprint, makeRepo } from '../../support/repo.js';
import { BRANCH, FILES, start, text } from './support.js';

/** Takes one edit all the way to a branch, and checks that nothing else changed in the checkout. */
async function deliver(repo, options = {}) {
  const top = options.top ?? repo.top;
  const before = fingerprint(top);
  const run = await start(repo, options);
  run.write({ 'a.txt': 'delivered\n' });
  expect(run.agent('git log -1 --format=%H; git log --oneline > /dev/null; git diff --name-only --relative')).toBe(
    `${run.base}\na.txt`,
  );
  const { commit } = await run.candidate();
  expect(await run.changed(commit)).toEqual(['modified a.txt']);
  expect(await run.workspace.publish(commit, BRANCH, null)).toBe('published');
  expect(fingerprint(top)).toEqual({ ...before, refs: { ...before.refs, [`refs/heads/${BRANCH}`]: commit } });
  expect(repo.sh(`git fsck --no-dangling; git rev-parse ${BRANCH}^`, top)).toBe(run.base);
  return run;
}

it('works with spaces and quotes in the path, a trunk that is not main, and no remote', async () => {
  await deliver(makeRepo(FILES, { name: `my "own" pro:ject's`, branch: 'trunk' }));
});

it('works from a linked worktree at a detached commit', async () => {
  const repo = makeRepo(FILES);
  const base = repo.sh('git worktree add -q --detach ../l; cd ../l; git commit -q --allow-empty -m x; git rev-parse @');
  await deliver(repo, { top: join(repo.dir, 'l'), base });
});

it('works in a shallow clone, from a commit that only a remote not named origin has', async () => {
  const repo = makeRepo(FILES);
  repo.commit('Second', { second: '' });
  repo.sh('git clone -q --depth 1 -o upstream "file://$PWD" ../shallow');
  repo.commit('Third', { third: '' });
  const base = repo.commit('Fourth', { fourth: '' });
  const top = join(repo.dir, 'shallow');
  repo.sh('git fetch -q --depth 1', top);
  const { agent } = await deliver(repo, { top, base });
  expect(agent('git remote; git rev-parse --is-shallow-repository')).toBe('true');
});

it('works in a sparse checkout, with the whole tree', async () => {
  const repo = makeRepo(FILES);
  repo.git('sparse-checkout', 'set', 'other');
  expect(existsSync(join(repo.top, 'src'))).toBe(false);
  expect(text((await deliver(repo)).workspace.cloneDir, 'src/b.txt')).toBe('b\n');
});

it('works in a partial clone, also from a base whose files it has yet to download', async () => {
  const repo = makeRepo({ ...FILES, 'a.txt': 'old\n' }, { config: { 'uploadpack.allowFilter': 'true' } });
  const base = repo.commit('Second', { 'a.txt': 'a\n' });
  repo.sh('git clone -q --filter=blob:none "file://$PWD" ../partial');
  const top = join(repo.dir, 'partial');
  repo.sh('git config remote.origin.url /nowhere', top);
  await expect(start(repo, { top, base: repo.base })).rejects.toThrow(/partial clone lacks files/);
  await deliver(repo, { top, base });
  repo.sh(`git config remote.origin.url 'file://${repo.top}'; git branch -D ${BRANCH}`, top);
  await deliver(repo, { top, base: repo.base });
});

it('works with SHA-256 objects', async () => {
  const repo = makeRepo(FILES);
  repo.sh('rm -rf .git; git init -q --object-format=sha256; git config user.name a; git config user.email a@x.test');
  await deliver(repo, { base: repo.commit() });
});

it('works when started by a git hook, whose variables name the repository', async () => {
  const repo = makeRepo(FILES);
  const gitDir = join(repo.top, '.git');
  const inherited = { GIT_DIR: gitDir, GIT_WORK_TREE: repo.top, GIT_INDEX_FILE: join(gitDir, 'index') };
  const env = { ...repo.env, ...inherited, GIT_OBJECT_DIRECTORY: join(gitDir, 'objects') };
  expect(String(spawnSync('git', ['ls-files', 'a.txt'], { cwd: repo.dir, env }).stdout)).toBe('a.txt\n');
  await deliver(repo, { env });
});

it('names paths from the project in a monorepo', async () => {
  const repo = makeRepo({ 'apps/my [app]/a.txt': 'a\n', 'apps/other/b.txt': 'b\n', 'lock.json': '{}' });
  const run = await deliver(repo, { folder: 'apps/my [app]', exclude: ['.env'] });
  const { workspace, base, options } = run;
  expect(workspace.worktreeDir).toBe(worktreeDirOf(options.project, options.dir));
  expect(await workspace.listFiles(base)).toEqual(['a.txt', '../other/b.txt', '../../lock.json']);
  run.write({ '.env': '', '../../.env': '', '../other/b.txt': null });
  expect(await run.changed()).toEqual(['added ../../.env', 'modified a.txt', 'deleted ../other/b.txt']);
  const tree = await workspace.withPathsFrom(await workspace.snapshot('turn'), base, ['../../.env', '../other']);
  expect(await run.changed(tree)).toEqual(['modified a.txt']);
  expect(String(await workspace.readFile(base, '../../lock.json'))).toBe('{}');

  run.inClone('mkdir deps ../../deps; touch deps/x ../../deps/x');
  const keep = await workspace.untrackedInClone();
  expect(keep).toEqual(['deps/', '../../deps/']);
  await workspace.checkoutClone(base, { keep });
  expect(await workspace.untrackedInClone()).toEqual(keep);
});

it('takes up a commit that the person made later', async () => {
  const { repo, workspace, changed, agent } = await start();
  const later = repo.commit('Later', { later: '' });
  await expect(workspace.treeOf(later)).rejects.toThrow();
  await workspace.fetch(later);
  await workspace.restore(later);
  await workspace.resetHead(later);
  expect(await changed()).toEqual(['added later']);
  expect(agent('git status --porcelain; git rev-parse HEAD')).toBe(later);
});

describe('submodules', () => {
  function withSubmodules() {
    const add = (repo, { top }, path) => repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', top, path);
    const [inner, library, repo] = [
      makeRepo({ 'inner.txt': 'inner\n' }),
      makeRepo({ 'lib.txt': 'lib\n' }),
      makeRepo(FILES),
    ];
    add(library, inner, 'inner');
    library.commit();
    add(repo, library, 'vendor/lib');
    add(repo, inner, 'unused');
    repo.git('-c', 'protocol.file.allow=always', 'submodule', 'update', '--init', '--recursive');
    const base = repo.commit();
    repo.sh(`git submodule deinit -q -f unused; rm -rf '${inner.top}' '${library.top}'`);
    return { repo, base };
  }
  const READ = 'cat vendor/lib/lib.txt vendor/lib/inner/inner.txt; ls -A unused';

  it('come from the checkout, nested ones too, with their origin gone', async () => {
    const { repo, base } = withSubmodules();
    const { agent, inClone, workspace } = await deliver(repo, { base });
    expect(agent(READ)).toBe('lib\ninner');
    inClone('echo spoilt > vendor/lib/lib.txt; touch vendor/lib/built vendor/lib/junk');
    expect(await workspace.untrackedInClone()).toEqual(['vendor/lib/built', 'vendor/lib/junk']);
    await workspace.checkoutClone(base, { keep: ['vendor/lib/built'] });
    expect(inClone(`${READ}; ls vendor/lib`)).toBe('lib\ninner\nbuilt\ninner\nlib.txt');
    inClone('git submodule update --init vendor/lib');
  });

  it('never point at a commit that was made inside them, whose edit is given as a patch and undone', async () => {
    const { repo, base } = withSubmodules();
    const { agent, changed, workspace } = await start(repo, { base });
    agent(
      'cd vendor/lib; echo edited > lib.txt; git -c user.name=a -c user.email=a@b commit -qam x; rm inner/inner.txt',
    );
    expect(await changed()).toEqual([]);
    const edits = await workspace.undelivered.submoduleEdits(base, 0);
    expect(edits.map(({ path, patch }) => [path, String(patch).split('\n').at(-2)])).toEqual([
      ['vendor/lib', '+edited'],
      ['vendor/lib/inner', '-inner'],
    ]);
    await workspace.undelivered.resetSubmodules(base, edits);
    expect(agent(`${READ}; git status --porcelain`)).toBe('lib\ninner');
  });

  it('may move to a commit that their remote has', async () => {
    const [library, repo] = [makeRepo({ 'lib.txt': 'lib\n' }), makeRepo(FILES)];
    library.commit('Second', { 'lib.txt': 'second\n' });
    repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.top, 'lib');
    const { agent, changed, checkOut, inClone } = await start(repo, { base: repo.commit() });
    agent(`git -C lib checkout -q ${library.base}`);
    expect(await changed()).toEqual(['modified lib']);
    await checkOut();
    expect(inClone('cat lib/lib.txt')).toBe('lib');
  });
});

describe('filters', () => {
  const upper = { 'filter.up.smudge': 'tr a-z A-Z', 'filter.up.clean': 'tr A-Z a-z', 'filter.up.required': 'true' };

  it("are applied as in the person's checkout", async () => {
    const repo = makeRepo({ '.gitattributes': '*.up filter=up\n', 'x.up': 'ABC' }, { config: upper });
    const { workspace, write } = await start(repo);
    expect(text(workspace.worktreeDir, 'x.up')).toBe('ABC');
    write({ 'x.up': 'DEF' });
    expect(String(await workspace.readFile(await workspace.snapshot('turn'), 'x.up'))).toBe('def');
  });

  it("run the checkout's script, not one that a job has put in its place", async () => {
    const config = { 'filter.up.smudge': 'cat', 'filter.up.clean': 'sh lower.sh' };
    const repo = makeRepo({ '.gitattributes': '*.up filter=up\n', 'lower.sh': 'tr A-Z a-z\n' }, { config });
    const { workspace, write, agent } = await start(repo);
    const mark = join(repo.dir, 'ran');
    write({ 'x.up': 'DEF', 'lower.sh': `touch ${mark}; cat\n` });
    expect(String(await workspace.readFile(await workspace.snapshot('turn'), 'x.up'))).toBe('def');
    expect(existsSync(mark)).toBe(false);
    // The control: the job's own git, which is inside the sandbox, does run it.
    agent('git add x.up');
    expect(existsSync(mark)).toBe(true);
  });

  it('that lack their program are named up front', async () => {
    const files = { 'deep/.gitattributes': '*.up filter=up\n# *.x filter=lfs\n' };
    const repo = makeRepo(files, { config: upper });
    const env = { ...repo.env, PATH: join(repo.dir, 'bin') };
    expect(await missingTools(repo.top, repo.base, env)).toEqual([expect.stringMatching(/^git is not on PATH/)]);
    expect(await missingTools(repo.top, repo.base, repo.env)).toEqual([]);
    repo.sh('mkdir ../bin; ln -s "$(command -v git)" ../bin/git');
    expect(await missingTools(repo.top, repo.base, env)).toEqual([expect.stringMatching(/"up" filter needs tr/)]);
    const lfs = repo.commit('LFS', { 'deep/.gitattributes': '*.bin filter=lfs diff=lfs -text\n' });
    expect(await missingTools(repo.top, lfs, { ...env, GIT_EXEC_PATH: env.PATH })).toEqual([
      expect.stringMatching(/git-lfs is not on PATH/),
    ]);
  });
});
