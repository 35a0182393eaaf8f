import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openHome } from '../../src/platform/home.js';
import { keyOfProject } from '../../src/run/folder/project-key.js';
import { projectKey, readState } from '../../src/run/folder/store.js';
import { writeFiles } from '../support/repo.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

/** A project in `shop`, with one run as the home and the record hold it. No command has been given in it yet. */
async function scene() {
  const home = await openHome(join(await scratch(), 'home'));
  const at = (name: string) => join(home.dir, '..', name);
  const keyAt = (name: string, top = name) =>
    keyOfProject(home, { root: at(name), top: at(top) }, at(`${name}/.harness/runs`));
  const key = projectKey(home.taskQueue, at('shop'));
  const [dir, record] = [join(home.dir, 'runs', key, 'a'), at('shop/.harness/runs/a')];
  const where = { root: at('shop'), top: at('shop'), dir, record, worktree: join(dir, 'worktree') };
  const state = {
    id: 'a',
    workflowId: `${key}/a`,
    nonce: 'n',
    where,
    steps: [],
    turns: [],
    proof: { log: `${record}/suite.log` },
  };
  for (const folder of [dir, record]) writeFiles(folder, { 'state.json': JSON.stringify(state) });
  mkdirSync(at('shop/.git'));
  return { home, at, keyAt, key, where, state: () => readState(dir) };
}

it('follows a renamed folder, also with its records deleted, and gives a new project at the old path another key', async () => {
  const { at, keyAt, key, where, state } = await scene();
  expect(await keyAt('shop')).toBe(key);
  rmSync(at('shop/.harness/runs'), { recursive: true });
  renameSync(at('shop'), at('shop 2'));
  mkdirSync(at('shop/.git'), { recursive: true });

  expect(await keyAt('shop 2')).toBe(key);
  const record = at('shop 2/.harness/runs/a');
  expect(await state()).toMatchObject({
    where: { ...where, root: at('shop 2'), top: at('shop 2'), record },
    proof: { log: `${record}/suite.log` },
  });
  expect([await keyAt('shop'), await keyAt('shop'), await keyAt('shop 2')]).toEqual([`${key}-2`, `${key}-2`, key]);
});

it.each([
  ['that was renamed before this home knew where it was', (from, to) => renameSync(from, to)],
  ['that left a link behind', (from, to) => (renameSync(from, to), symlinkSync(to, from))],
  [
    'that was copied and then deleted',
    (from, to) => (cpSync(from, to, { recursive: true }), rmSync(from, { recursive: true })),
  ],
])('follows a folder %s', async (_, move) => {
  const { home, at, keyAt, key, state } = await scene();
  move(at('shop'), at('store'));
  expect(await keyAt('store')).toBe(key);
  writeFileSync(join(home.dir, 'projects', `${key}.json`), '');
  expect(await keyAt('store')).toBe(key);
  expect((await state()).where.root).toBe(at('store'));
});

it('takes a copy for another project, and a new clone at the same path for the same', async () => {
  const { at, keyAt, key, where, state } = await scene();
  await keyAt('shop');
  cpSync(at('shop'), at('copy'), { recursive: true });
  expect(await keyAt('copy')).toMatch(/^copy-/);
  rmSync(at('shop'), { recursive: true });
  mkdirSync(at('shop'));
  expect([await keyAt('shop'), (await state()).where]).toEqual([key, where]);
});

it('goes back with a folder that gets its old name again', async () => {
  const { at, keyAt, key, where, state } = await scene();
  renameSync(at('shop'), at('store'));
  await keyAt('store');
  renameSync(at('store'), at('shop'));
  expect([await keyAt('shop'), (await state()).where]).toEqual([key, where]);
});
