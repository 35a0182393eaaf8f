import * as fs from 'node:fs';
import { join } from 'node:path';
import { openWorkspace } from '../../../src/platform/git/workspace/workspace.js';
import { makeRepo } from '../../support/repo.js';
import { BRANCH, FILES, start, text } from './support.js';

const EDIT = 'echo edited > a.txt; echo new > src/new.txt';
const EDITED = ['modified a.txt', 'added src/new.txt'];

describe('an agent cannot hide an edit', () => {
  it.each([
    ['by committing it', `${EDIT}; git add -A; git commit -qm x`],
    ['on another branch', `git checkout -q --orphan other; ${EDIT}; git add -A; git commit -qm x`],
    ['with assume-unchanged', 'git update-index --assume-unchanged a.txt; echo src/new.txt >> .git/info/exclude'],
    ['with skip-worktree', 'git update-index --skip-worktree a.txt; git config status.showUntrackedFiles no'],
    [
      'with a filter and its own excludes',
      `echo 'a.txt filter=x' > .git/info/attributes; git config filter.x.clean 'echo a'; ${EDIT}; git add a.txt
       echo new.txt > .git/mine; git config core.excludesFile "$PWD/.git/mine"`,
    ],
    [
      'with global config',
      `echo new.txt > ~/ignore; git config --global core.excludesFile ~/ignore; echo 'a.txt filter=x' > ~/attributes
       git config --global core.attributesFile ~/attributes; git config --global filter.x.clean 'echo a'
       ${EDIT}; git add a.txt`,
    ],
  ])('%s', async (_, script) => {
    const { agent, changed } = await start();
    agent(`${script}; ${EDIT}`);
    // The control: the worktree's own git is deceived.
    expect(agent('git status --porcelain')).toBe('');
    expect(await changed()).toEqual(EDITED);
  });

  it.each([
    ['deleting .git', 'rm -rf .git'],
    ['making .git a file', 'rm -rf .git; echo "gitdir: /nowhere" > .git'],
    ['spoiling its config and index', 'echo "[[" > .git/config; echo x > .git/index; touch .git/index.lock'],
    ['leaving a merge half done', 'git rev-parse HEAD > .git/MERGE_HEAD; git config core.bare true'],
    ['starting a repository in a tracked folder', 'git init -q src'],
  ])('or break the run by %s', async (_, script) => {
    const { agent, changed, workspace, base } = await start();
    agent(`${EDIT}; ${script}`);
    expect(await changed()).toEqual(EDITED);
    await workspace.resetHead(base);
    expect(agent('git branch --show-current; git rev-parse HEAD; git status --porcelain')).toBe(
      `${BRANCH}\n${base}\n M a.txt\n?? src/new.txt`,
    );
  });

  it('in nested repositories, with or without a commit', async () => {
    const { agent, changed } = await start();
    agent(`git init -q empty; git init -q one; echo 1 > one/f; git init -q one/two; cd one/two; echo 2 > g
      mkdir ignored; echo 3 > ignored/h; git add g; git -c user.name=a -c user.email=a@b commit -qm x`);
    expect(await changed()).toEqual(['added one/f', 'added one/two/g']);
  });

  it('by putting a repository where a file was', async () => {
    const { agent, changed } = await start();
    agent(`rm a.txt; git init -q a.txt; cd a.txt; echo 1 > f; git add f
      git -c user.name=a -c user.email=a@b commit -qm x`);
    expect(await changed()).toEqual(['deleted a.txt', 'added a.txt/f']);
  });

  it('by keeping the size and the time of the file', async () => {
    const { agent, changed } = await start();
    agent('cp -p a.txt .git/was; echo z > a.txt; touch -r .git/was a.txt');
    expect(await changed()).toEqual(['modified a.txt']);
  });

  it('from the diff, by calling the file binary', async () => {
    const { agent, workspace, base, repo } = await start();
    agent(`${EDIT}; echo '* -diff' > .gitattributes`);
    expect(agent('git diff')).not.toContain('+edited');
    await workspace.writeDiff(base, await workspace.snapshot('turn'), join(repo.dir, 'diff'));
    expect(text(repo.dir, 'diff')).toContain('+edited');
  });

  it('or break the run with an attribute that git cannot apply', async () => {
    const { agent, changed } = await start();
    agent(`${EDIT}; echo 'a.txt working-tree-encoding=UTF-16' > .gitattributes`);
    expect(() => agent('git add a.txt')).toThrow(/BOM/);
    expect(await changed()).toEqual(['added .gitattributes', ...EDITED]);
  });
});

describe('a snapshot is exact', () => {
  const odd = ['-rf', ':(glob)*', 'a "b" \\c', 'new\nline', 'tab\there', 'é 💀', 'x[1].js', ' lead'];

  it('through the candidate, the branch and a patch', async () => {
    const repo = makeRepo({ ...FILES, 'old.txt': 'moves\n', 'run.sh': 'true\n', 'to-folder': 'f', 'to-link/f': 'f' });
    const { agent, write, changed, workspace, base, candidate } = await start(repo);
    agent(`mv old.txt moved.txt; chmod +x run.sh; ln -s ../nowhere link; rm -r to-folder to-link; ln -s src to-link`);
    const contents = {
      'to-folder/f': Buffer.from('f'),
      binary: Buffer.from([0, 255, 13, 10, 0]),
      crlf: Buffer.from('a\r\nb\r\n'),
      latin1: Buffer.from('café\n', 'latin1'),
      ...Object.fromEntries(odd.map((name) => [name, Buffer.from(name)])),
    };
    write(contents);
    const added = [...Object.keys(contents), 'moved.txt', 'link', 'to-link'].map((path) => `added ${path}`);
    const others = ['deleted old.txt', 'deleted to-folder', 'deleted to-link/f', 'modified run.sh'];
    expect((await changed()).sort()).toEqual([...added, ...others].sort());

    const tree = await workspace.snapshot('turn');
    const { commit } = await candidate();
    expect(await workspace.treeOf(commit)).toBe(tree);
    for (const [path, content] of Object.entries(contents)) {
      expect((await workspace.readFile(tree, path)).equals(content)).toBe(true);
      expect(fs.readFileSync(join(workspace.cloneDir, path)).equals(content)).toBe(true);
    }

    await workspace.writeDiff(base, tree, join(repo.dir, 'patch'), { binary: true });
    expect(repo.sh('git apply --index ../patch; git write-tree')).toBe(tree);
    await workspace.restore(base);
    expect(await changed()).toEqual([]);
    await workspace.restore(tree);
    expect(agent('readlink link; test -x run.sh')).toBe('../nowhere');
    expect(await workspace.snapshot('again')).toBe(tree);
  });

  // macOS has no such names.
  if (process.platform === 'linux') {
    it('for a name that is not UTF-8, also after a trip through JSON', async () => {
      const { agent, inClone, workspace, base, checkOut } = await start();
      const create = `mkdir -p é; echo x > "é/caf$(printf '\\351')"`;
      agent(create);
      const tree = await workspace.snapshot('turn');
      const [{ path }] = JSON.parse(JSON.stringify(await workspace.changes(base, tree)));
      expect(path).toBe('é/caf\udce9');
      expect(String(await workspace.readFile(tree, path))).toBe('x\n');
      expect(await workspace.withPathsFrom(tree, base, [path])).toBe(await workspace.treeOf(base));
      await checkOut();
      inClone(`echo x > "stray$(printf '\\351')"`);
      await workspace.checkoutClone(base);
      expect(inClone('ls')).toBe('a.txt\nsrc');
    });
  }

  it.each([
    ['core.autocrlf', {}, { 'core.autocrlf': 'true' }],
    ['.gitattributes', { '.gitattributes': '*.txt text eol=crlf\n' }, { 'core.safecrlf': 'false' }],
  ])('under %s', async (_, files, config) => {
    const { workspace, write, changed } = await start(makeRepo({ ...FILES, ...files }, { config }));
    expect(text(workspace.worktreeDir, 'a.txt')).toBe('a\r\n');
    write({ 'a.txt': 'a\r\nmore\r\n', 'src/b.txt': 'b\r\n' });
    expect(await changed()).toEqual(['modified a.txt']);
    expect(String(await workspace.readFile(await workspace.snapshot('turn'), 'a.txt'))).toBe('a\nmore\n');
  });

  it('for a file that was committed with CRLF against its attributes', async () => {
    const repo = makeRepo({ 'dos.txt': 'a\r\n' });
    repo.sh(`echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm attributes`);
    const { agent, changed, candidate } = await start(repo, { base: repo.git('rev-parse', 'HEAD') });
    expect(agent('touch -t 200001010000 dos.txt; git diff --name-only')).toBe('dos.txt');
    expect(await changed()).toEqual([]);
    expect(await changed((await candidate()).commit)).toEqual([]);
  });
});

describe('what stays out', () => {
  const PLANTED = { '.env': 'KEY=1', 'out/a.xml': '', 'deps/x/y.js': '', 'a.txt': 'rewritten', 'kept.xml': '' };

  it('what the engine put there, though nothing ignores it', async () => {
    const { write, agent, changed } = await start(undefined, { exclude: ['.env', 'out/*.xml', './deps/', 'a.txt'] });
    write(PLANTED);
    agent('git add -Af; git commit -qm all');
    expect(await changed()).toEqual(['added kept.xml']);

    const control = await start();
    control.write(PLANTED);
    expect(await control.changed()).toHaveLength(5);
  });

  it('what the person ignores, but not a tracked file that matches', async () => {
    const repo = makeRepo(FILES);
    repo.write({ '.git/info/exclude': '*.txt', '../user/.config/git/ignore': '.idea' });
    const { write, changed } = await start(repo);
    write({ 'new.txt': '', '.idea/x': '', 'ignored/x': '', 'a.txt': 'edited', seen: '' });
    expect(await changed()).toEqual(['modified a.txt', 'added seen']);
  });

  it('a file that an earlier snapshot took, once it is excluded; restoring leaves it in place', async () => {
    const { write, changed, options, base, agent } = await start();
    write({ 'deps/x': 'installed', 'a.txt': 'edited' });
    expect(await changed()).toEqual(['modified a.txt', 'added deps/x']);
    const workspace = openWorkspace({ ...options, exclude: ['deps'] });
    await workspace.restore(base);
    expect(await changed(await workspace.snapshot('after'))).toEqual([]);
    expect(agent('cat a.txt deps/x')).toBe('a\ninstalled');
  });

  it('a file that an earlier snapshot took, once it is ignored', async () => {
    const { write, changed } = await start();
    write({ 'build/out.js': '' });
    expect(await changed()).toEqual(['added build/out.js']);
    write({ '.gitignore': 'build\nsrc\n' });
    expect(await changed()).toEqual(['modified .gitignore']);
  });
});

describe('no work is lost', () => {
  const saved = ({ inStore }, path) => inStore('log', '--glob=refs/saved', '--format=', '-p', '--', path);

  it('when the worktree is restored', async () => {
    const run = await start();
    run.write({ 'a.txt': 'tracked work\n', 'new/c.txt': 'untracked work\n', 'ignored/x': 'stays' });
    expect(saved(run, '.')).toBe('');
    await run.workspace.restore(run.base);
    expect(run.agent('ls; cat a.txt ignored/x')).toBe('a.txt\nignored\nsrc\na\nstays');
    expect(saved(run, 'a.txt')).toContain('+tracked work');
    expect(saved(run, 'new')).toContain('+untracked work');
  });

  it('when restoring undoes the .gitignore that hid it', async () => {
    const run = await start();
    run.write({ '.gitignore': 'hidden\n', hidden: 'work\n' });
    await run.workspace.restore(run.base);
    expect(await run.changed()).toEqual([]);
    expect(saved(run, 'hidden')).toContain('+work');
  });

  it('when the trees are removed', async () => {
    const run = await start();
    await run.checkOut();
    run.write({ 'late.txt': 'work\n' });
    run.agent('mkdir -p ignored/locked; touch ignored/locked/f; chmod -R a-w ignored');
    await run.workspace.removeTrees();
    await run.workspace.removeTrees();
    expect(fs.readdirSync(run.options.dir)).toEqual(['left-out', 'store.git']);
    expect(saved(run, 'late.txt')).toContain('+work');
  });

  it('when the worktree is deleted: it comes back from a snapshot', async () => {
    const { workspace, base, agent, changed, inStore } = await start();
    agent(EDIT);
    const tree = await workspace.snapshot('3-implementer');
    expect(await workspace.ensure(base, base)).toBe(false);
    expect(await changed()).toEqual(EDITED);
    fs.rmSync(workspace.worktreeTop, { recursive: true });
    await expect(workspace.snapshot('turn')).rejects.toThrow(/is not there/);
    expect(await workspace.ensure(base, tree)).toBe(true);
    expect(agent('git status --porcelain')).toBe(' M a.txt\n?? src/new.txt');
    expect(inStore('rev-parse', 'refs/snapshots/3-implementer^{tree}')).toBe(tree);
  });

  it('when the store is deleted: the worktree is taken up as it is', async () => {
    const { workspace, base, agent, changed, store } = await start();
    agent(EDIT);
    fs.rmSync(store, { recursive: true });
    expect(await workspace.ensure(base)).toBe(false);
    expect(await changed()).toEqual(EDITED);
  });

  it('when HEAD is put back: the stash stays', async () => {
    const { workspace, base, agent, changed } = await start();
    agent(`${EDIT}; git stash -qu`);
    await workspace.resetHead(base);
    agent('git stash pop -q');
    expect(await changed()).toEqual(EDITED);
  });
});

describe('crashes and company', () => {
  it('makes several worktrees at once, and one that is asked for twice', async () => {
    const repo = makeRepo(FILES);
    const runs = await Promise.all([1, 2, 3].map(() => start(repo)));
    runs.forEach(({ write }, at) => write({ [`f${at}`]: '' }));
    expect(await Promise.all(runs.map((run) => run.changed()))).toEqual([['added f0'], ['added f1'], ['added f2']]);
    const options = { ...runs[0].options, dir: join(repo.dir, 'twice') };
    expect(await Promise.all([1, 2].map(() => openWorkspace(options).ensure(repo.base)))).toEqual([true, false]);
  });

  it('goes on past the locks and drafts that a crash left', async () => {
    const { repo, store, workspace, base, agent, changed, checkOut, candidate, options } = await start();
    await checkOut();
    agent(EDIT);
    const locks = 'index.lock worktree.index.lock clone.index.lock refs/snapshots/turn.lock';
    repo.sh(`touch ${locks} ../worktree/.git/index.lock ../clone/.git/index.lock`, store);
    expect(() => agent('git add -A')).toThrow(/index.lock/);
    await workspace.resetHead(base);
    agent('git add -A');
    expect(await changed((await candidate()).commit)).toEqual(EDITED);

    repo.sh('mv worktree worktree.draft-1; rm worktree.draft-1/a.txt', options.dir);
    expect(await workspace.ensure(base)).toBe(true);
    expect(await changed()).toEqual([]);
    expect(fs.readdirSync(options.dir)).toEqual(['clone', 'store.git', 'worktree']);
  });

  it('takes any label', async () => {
    const { workspace, inStore } = await start();
    for (const label of ['a', 'a/b', 'a b', '..', '', 'x.lock']) await workspace.snapshot(label);
    expect(inStore('for-each-ref', 'refs/snapshots').split('\n')).toHaveLength(6);
  });
});

it('derives trees without touching the worktree', async () => {
  const { workspace, base, write, changed, repo } = await start(makeRepo({ ...FILES, 'run.sh': '#!/bin/sh\n' }));
  write({ 'a.txt': null, 'src/b.txt': 'edited\n', 'src/c.txt': 'c\n', 'src2/d': 'd\n' });
  const tree = await workspace.snapshot('turn');
  expect(await changed(await workspace.withPathsFrom(tree, base, ['a.txt', 'src/', 'unknown']))).toEqual([
    'added src2/d',
  ]);
  const written = await workspace.withFiles(base, { 'run.sh': 'new', 'deep/er/f': Buffer.from('f') });
  await workspace.writeDiff(base, written, join(repo.dir, 'all'));
  expect(await changed(written)).toEqual(['added deep/er/f', 'modified run.sh']);
  expect(text(repo.dir, 'all')).toMatch(/index \S+ 100755/);
  await expect(workspace.withFiles(base, { '../out': '' })).rejects.toThrow(/cannot hold/);

  await workspace.writeDiff(base, tree, join(repo.dir, 'one'), { paths: ['src/c.txt'] });
  expect(text(repo.dir, 'one').match(/^diff .*/gm)).toEqual(['diff --git a/src/c.txt b/src/c.txt']);
  await workspace.writeDiff(base, tree, join(repo.dir, 'one'), { paths: [] });
  expect(text(repo.dir, 'one')).toBe('');
  expect(await workspace.blobIds(base, (path) => path === 'a.txt')).toEqual({
    'a.txt': repo.git('rev-parse', 'HEAD:a.txt'),
  });
  expect(await workspace.readFile(base, 'src')).toBeUndefined();
  expect(await workspace.readFile(base, 'none')).toBeUndefined();
  await expect(workspace.readFile('1'.repeat(40), 'a.txt')).rejects.toThrow();
  expect(await workspace.snapshot('after')).toBe(tree);
});
