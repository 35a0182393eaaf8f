import { readdirSync } from 'node:fs';
import { missingTools } from '../../../src/platform/git/repository/repository.js';
import { makeRepo } from '../../support/repo.js';
import { BRANCH, FILES, start, text } from './support.js';

it('carries Git LFS files both ways with no server', async () => {
  const repo = makeRepo(FILES);
  repo.sh('git lfs install --local; git lfs track "*.bin"');
  const base = repo.commit('Large', { 'old.bin': 'old content' });
  expect(await missingTools(repo.top, base, repo.env)).toEqual([]);
  const { workspace, write, changed, candidate } = await start(repo, { base });
  expect(text(workspace.worktreeDir, 'old.bin')).toBe('old content');
  write({ 'new.bin': 'new content' });
  const { commit } = await candidate();
  expect(await changed(commit)).toEqual(['added new.bin']);
  expect(String(await workspace.readFile(commit, 'new.bin'))).toContain('oid sha256:');
  expect(text(workspace.cloneDir, 'new.bin')).toBe('new content');
  expect(readdirSync(workspace.worktreeDir)).toEqual(readdirSync(workspace.cloneDir));
  await workspace.publish(commit, BRANCH, null);
  expect(repo.sh(`git checkout -q ${BRANCH}; cat new.bin`)).toBe('new content');
});
