import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openWorkspace } from '../../../src/platform/git/workspace/workspace.js';
import { makeRepo, tempDir, writeFiles } from '../../support/repo.js';

export const BRANCH = 'story/s-1';
export const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': 'ignored/\n' };
export const text = (...path) => readFileSync(join(...path), 'utf8');

/** A workspace on `repo`, with its worktree made, and shorthands for playing the agent and the engine. */
export async function start(repo = makeRepo(FILES), { top = repo.top, folder = '', base = repo.base, ...rest } = {}) {
  const dir = join(tempDir(), 'a run');
  const options = {
    project: { top, root: join(top, folder) },
    dir,
    branch: BRANCH,
    env: repo.env,
    exclude: [],
    ...rest,
  };
  const workspace = openWorkspace(options);
  await workspace.ensure(base);
  const store = join(dir, 'store.git');
  const commitInClone = async (message = 'The change') => {
    const { argv, cwd, env } = await workspace.stageCommit(base, message);
    return spawnSync(argv[0], argv.slice(1), { cwd, env, encoding: 'utf8' });
  };
  const checkOut = async () => {
    const commit = await workspace.commitTree(await workspace.snapshot('turn'), base, 'Trial');
    await workspace.checkoutClone(commit);
    return commit;
  };
  return {
    repo,
    base,
    options,
    workspace,
    store,
    checkOut,
    commitInClone,
    write: (files) => writeFiles(workspace.worktreeDir, files),
    agent: (script) => repo.sh(script, workspace.worktreeDir),
    inClone: (script) => repo.sh(script, workspace.cloneDir),
    inStore: (...args) => repo.git('--git-dir', store, ...args),
    /** What a new snapshot holds against `tree`, or the base. */
    changed: async (tree?) => {
      const changes = await workspace.changes(base, tree ?? (await workspace.snapshot('turn')));
      return changes.map(({ kind, path }) => `${kind} ${path}`);
    },
    /** The worktree's change, committed with hooks. */
    candidate: async (message?) => {
      await checkOut();
      const { status, stderr } = await commitInClone(message);
      if (status !== 0) throw new Error(stderr);
      return workspace.collectCommit();
    },
  };
}
