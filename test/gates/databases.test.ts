import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setUpWorktree } from '../../src/gates/trees/worktree.js';
import { tearDown } from '../../src/gates/trees/worktree.js';
import { treeEnv } from '../../src/gates/trees/env.js';
import { tempDir } from '../support/repo.js';
import { REPORTING, openGates } from './support.js';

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
  const first = await openGates({}, withDatabase(server, OWN));
  const second = await openGates({}, withDatabase(server, OWN), { repo: first.repo, run: 'second' });
  for (const { newContext, repo } of [first, second])
    expect(await setUpWorktree(newContext(), repo.base)).toEqual({ ok: true });
  expect((await first.baseline()).status).toBe('green');
  const { worktreeDir, cloneDir } = first.workspace;
  expect(owners().sort()).toEqual([worktreeDir, cloneDir, second.workspace.worktreeDir].sort());
  for (const name of readdirSync(server)) expect(name).toMatch(/^app_[a-z0-9]+$/);
  // An agent's turn gets this environment.
  expect(readFileSync(join(treeEnv(first.newContext(), 'worktree').DB, 'owner'), 'utf8').trim()).toBe(worktreeDir);

  await tearDown(first.newContext());
  expect(owners()).toEqual([second.workspace.worktreeDir]);
  await tearDown(first.newContext());
  expect(first.notes.filter((note) => note.includes('teardown'))).toEqual([]);

  // A run that was cancelled can be resumed.
  expect(await setUpWorktree(first.newContext(), first.repo.base)).toEqual({ ok: true });
  expect(owners()).toContain(worktreeDir);
});

it('control: two trees collide over one name', async () => {
  const { newContext, repo, baseline } = await openGates({}, withDatabase(tempDir(), 'app'));
  expect(await setUpWorktree(newContext(), repo.base)).toEqual({ ok: true });
  expect(await baseline()).toMatchObject({ status: 'broken', summary: expect.stringContaining('setup command') });
});

it('tears down after a setup that failed halfway, and tells of a teardown that fails', async () => {
  const server = tempDir();
  const config = { ...withDatabase(server, OWN), setup_command: 'mkdir "$DB"; exit 3' };
  const { newContext, repo, notes } = await openGates({}, { ...config, teardown_command: 'rm -r "$DB"; exit 4' });
  expect((await setUpWorktree(newContext(), repo.base)).ok).toBe(false);
  const { DB } = treeEnv(newContext(), 'worktree');
  expect(existsSync(DB)).toBe(true);
  await tearDown(newContext());
  expect(existsSync(DB)).toBe(false);
  expect(notes).toContainEqual(expect.stringContaining('The teardown command exited with code 4 in the worktree'));
});
