import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setUpWorktree } from '../../src/gates/trees/worktree.js';
import { tearDown } from '../../src/gates/trees/worktree.js';
import { treeEnv } from '../../src/gates/trees/env.js';
import { tempDir } from '../support/repo.js';
import { REPORTING, openLab } from './support.js';

/** A database is a folder that names its tree. As with createdb, making one that exists is an error. */
const withDatabase = (server, name) => ({
  env: { DB: join(server, name) },
  setup_command: 'mkdir "$DB" && pwd > "$DB/owner"',
  test_command: `test "$(cat "$DB/owner")" = "$(pwd)" && ${REPORTING} test/`,
  teardown_command: 'rm -r "$DB"',
});
const OWN = 'app_${STORYRUN_TREE_ID}';

it('gives each tree of each run a database of its own, and drops only its own', async () => {
  const server = tempDir();
  const owners = () => readdirSync(server).map((name) => readFileSync(join(server, name, 'owner'), 'utf8').trim());
  const first = await openLab({}, withDatabase(server, OWN));
  const second = await openLab({}, withDatabase(server, OWN), { repo: first.repo, run: 'second' });
  for (const { lab, repo } of [first, second]) expect(await setUpWorktree(lab(), repo.base)).toEqual({ ok: true });
  expect((await first.baseline()).status).toBe('green');
  const { worktreeDir, cloneDir } = first.workspace;
  expect(owners().sort()).toEqual([worktreeDir, cloneDir, second.workspace.worktreeDir].sort());
  for (const name of readdirSync(server)) expect(name).toMatch(/^app_[a-z0-9]+$/);
  // An agent's turn gets this environment.
  expect(readFileSync(join(treeEnv(first.lab(), 'worktree').DB, 'owner'), 'utf8').trim()).toBe(worktreeDir);

  await tearDown(first.lab());
  expect(owners()).toEqual([second.workspace.worktreeDir]);
  await tearDown(first.lab());
  expect(first.notes.filter((note) => note.includes('teardown'))).toEqual([]);

  // A run that was cancelled can be resumed.
  expect(await setUpWorktree(first.lab(), first.repo.base)).toEqual({ ok: true });
  expect(owners()).toContain(worktreeDir);
});

it('control: two trees collide over one name', async () => {
  const { lab, repo, baseline } = await openLab({}, withDatabase(tempDir(), 'app'));
  expect(await setUpWorktree(lab(), repo.base)).toEqual({ ok: true });
  expect(await baseline()).toMatchObject({ status: 'broken', summary: expect.stringContaining('setup command') });
});

it('tears down after a setup that failed halfway, and tells of a teardown that fails', async () => {
  const server = tempDir();
  const config = { ...withDatabase(server, OWN), setup_command: 'mkdir "$DB"; exit 3' };
  const { lab, repo, notes } = await openLab({}, { ...config, teardown_command: 'rm -r "$DB"; exit 4' });
  expect((await setUpWorktree(lab(), repo.base)).ok).toBe(false);
  const { DB } = treeEnv(lab(), 'worktree');
  expect(existsSync(DB)).toBe(true);
  await tearDown(lab());
  expect(existsSync(DB)).toBe(false);
  expect(notes).toContainEqual(expect.stringContaining('The teardown command exited with code 4 in the worktree'));
});
