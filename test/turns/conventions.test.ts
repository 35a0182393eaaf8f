import { join } from 'node:path';
import { conventionsOf } from '../../src/turns/prompt/material.js';
import { tempDir, writeFiles } from '../support/repo.js';

it("finds a package's conventions and its monorepo's, and none outside the repository", async () => {
  const dir = tempDir();
  writeFiles(dir, { 'CLAUDE.md': '', 'top/.github/CONTRIBUTING.md': '', 'top/packages/app/AGENTS.md': '' });
  const worktreeTop = join(dir, 'top');
  expect(await conventionsOf({ worktreeTop, worktreeDir: join(worktreeTop, 'packages/app') })).toEqual([
    'AGENTS.md',
    '../../.github/CONTRIBUTING.md',
  ]);
  expect(await conventionsOf({ worktreeTop, worktreeDir: worktreeTop })).toEqual(['.github/CONTRIBUTING.md']);
});
