import * as fs from 'node:fs';
import { join } from 'node:path';
import { makeRepo } from '../../support/repo.js';
import { FILES, start, text } from './support.js';

const COMMIT = 'git -c user.name=a -c user.email=a@b commit -qm';

/** What a stage's `script` leaves out, as "kind path". */
async function leftOutBy(script: string) {
  const run = await start();
  run.agent(script);
  const changed = await run.changed();
  const leftOut = (await run.workspace.undelivered.list(0)).map(({ kind, path }) => `${kind} ${path}`);
  return { changed, leftOut };
}

describe('a snapshot', () => {
  it.each([
    ['checkout before', 'git worktree add -q --detach before'],
    ['checkout copy', 'git clone -q . copy'],
    ['cache src/__pycache__', 'mkdir src/__pycache__; touch src/__pycache__/b.pyc'],
    ['cache out', 'mkdir out; touch out/CACHEDIR.TAG out/x'],
    ['dependencies env', 'mkdir env; touch env/pyvenv.cfg env/x'],
    ['dependencies node_modules', 'mkdir -p node_modules/x; touch node_modules/x/index.js'],
    ['large dump.bin', 'truncate -s 51M dump.bin; git add -N dump.bin'],
    ['ignored ignored', 'mkdir ignored; touch ignored/x'],
  ])('leaves out and lists: %s', async (expected, script) => {
    expect(await leftOutBy(`${script}; echo new > new.txt`)).toEqual({
      changed: ['added new.txt'],
      leftOut: [expected],
    });
  });

  it.each([
    ['test/fixtures/node_modules/x/index.js', ''],
    ['src/coverage/index.js', ''],
    ['ignored/x', 'git add --force ignored/x'],
  ])('takes %s', async (path, more) => {
    const found = await leftOutBy(`mkdir -p $(dirname ${path}); touch ${path}; ${more}`);
    expect(found).toEqual({ changed: [`added ${path}`], leftOut: [] });
  });
});

it.each([
  ['ln -s ../a.txt src/link', []],
  ['ln -s ../../a.txt src/link', ['src/link']],
  ['ln -s "$PWD/a.txt" link', ['link']],
  ['ln -s .git/config link', ['link']],
  ['ln -s .. src/up; ln -s src/up/../a.txt link', ['link']],
  ['truncate -s 51M a.txt', ['a.txt']],
])('after `%s`, no branch may get %j', async (script, paths) => {
  const { agent, workspace, base } = await start();
  agent(script);
  const unfit = await workspace.undelivered.unfit(base, await workspace.snapshot('turn'));
  expect(unfit.map(({ path }) => path)).toEqual(paths);
});

describe('an ignored file', () => {
  async function needs(files: Record<string, string>, onBase: Record<string, string> = {}) {
    const { write, workspace, base } = await start(makeRepo({ '.gitignore': 'build\n*.local.*\n.env\n', ...onBase }));
    write(files);
    const tree = await workspace.snapshot('turn');
    const leftOut = await workspace.undelivered.list(0);
    expect(leftOut).toHaveLength(1);
    return (await workspace.undelivered.needs({ from: base, tree, base, leftOut })).map(({ file }) => file);
  }

  it.each([
    ['src/build/accents.js', 'src/a.js', "const a = require('./build/accents');"],
    ['src/build/index.ts', 'src/a.ts', "import a from './build';"],
    ['src/build/accents.ts', 'src/a.ts', "import a from '@/build/accents.js';"],
    ['src/build/fr.json', 'src/a.js', 'load(`./build/${language}.json`);'],
    ['src/build/fr.json', 'src/a.js', "read(join(here, 'build', 'fr.json'));"],
    ['app/build/accents.py', 'app/a.py', 'from .build import accents'],
    ['pkg/build/accents.go', 'main.go', 'import "example.com/m/pkg/build"'],
    ['rules.local.json', 'package.json', '{"main": "rules.local.json"}'],
  ])('%s is needed by %s with: %s', async (ignored, by, line) => {
    expect(await needs({ [ignored]: 'x\n', [by]: `${line}\n` })).toEqual([ignored]);
  });

  it.each([
    ['src/build/accents.js', 'README.md', 'See src/build/accents.js'],
    ['src/build/accents.js', 'src/a.js', '// Once in ./build/accents.js'],
    ['src/build/accents.js', 'src/a.js', "import './accents.js';"],
    ['.env', 'src/a.js', "load('.env');"],
  ])('%s is not needed by %s with: %s', async (ignored, by, line) => {
    expect(await needs({ [ignored]: 'x\n', [by]: `${line}\n` })).toEqual([]);
  });

  it('is not needed when the project builds it from a source that is delivered', async () => {
    const files = { 'src/cli.ts': '', 'build/cli.js': '', 'bin/cli': "require('../build/cli.js');\n" };
    expect(await needs(files)).toEqual(['build/cli.js']);
    expect(await needs(files, { 'package.json': '{"main": "build/index.js"}\n' })).toEqual([]);
  });
});

it('removing the trees saves what only the worktree holds, and nothing that can be made again', async () => {
  const repo = makeRepo({ ...FILES, '.gitignore': 'ignored/\nnode_modules/\n' });
  const { agent, inClone, checkOut, workspace, options, inStore } = await start(repo);
  agent('mkdir ignored; echo setup > ignored/from-setup');
  const since = fs.statSync(join(workspace.worktreeDir, 'ignored/from-setup')).ctimeMs + 1;
  await checkOut();
  inClone('mkdir ignored; echo built > ignored/built');
  agent(`echo built > ignored/built; echo mine > ignored/notes; mkdir node_modules; touch node_modules/x
    git clone -q . other; (cd other; ${COMMIT} 'In another checkout' --allow-empty)
    echo stashed > a.txt; git stash -q; git switch -qc side; ${COMMIT} 'On a side branch' --allow-empty`);
  await workspace.removeTrees(since);

  expect(fs.readdirSync(options.dir)).toEqual(['left-out', 'store.git']);
  const saved = join(options.dir, 'left-out');
  expect(fs.readdirSync(saved)).toEqual(['ignored', 'other']);
  expect(fs.readdirSync(join(saved, 'ignored'))).toEqual(['notes']);
  expect(text(saved, 'ignored/notes')).toBe('mine\n');
  expect(repo.sh('git log -1 --format=%s', join(saved, 'other'))).toBe('In another checkout');
  const commits = inStore('log', '--patch', '--glob=refs/saved/commit-*', '-m');
  for (const kept of ['On a side branch', '+stashed']) expect(commits).toContain(kept);
});

it("both trees know the person's remote branches, also after those have moved", async () => {
  const origin = makeRepo(FILES);
  const repo = makeRepo({}, { commit: false });
  repo.sh(
    `git remote add origin '${origin.top}'; git pull -q origin main; git fetch -q; git remote set-head origin main`,
  );
  const { agent, inClone, checkOut, workspace } = await start(repo, { base: origin.base });
  agent('echo edited > a.txt');
  await checkOut();
  for (const tree of [agent, inClone]) {
    for (const ref of ['origin/main', 'origin/HEAD', 'main']) expect(tree(`git diff --name-only ${ref}`)).toBe('a.txt');
    expect(tree('git remote')).toBe('');
  }

  const later = origin.commit('Later', { later: '' });
  repo.git('fetch', '--quiet');
  await workspace.fetch(later);
  await workspace.checkoutClone(later);
  expect(inClone('git rev-parse origin/main')).toBe(later);
});
