import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mergeEdits } from '../../../src/platform/git/workspace/merge-edits.js';
import { makeRepo, writeFiles } from '../../support/repo.js';
import { start } from './support.js';

const page = (first = 'one', last = 'ten') => `${first}\n${'middle\n'.repeat(8)}${last}\n`;

it('joins the edits of two worktrees, and names each that it cannot join', async () => {
  const names = ['apart', 'same-line', 'alike', 'deleted', 'gone', 'theirs'];
  const { workspace, base, write, agent, inStore } = await start(
    makeRepo(Object.fromEntries(names.map((name) => [name, page()]))),
  );
  const second = workspace.beside();
  await second.ensure(base);
  write({
    apart: page('ours'),
    'same-line': page('ours'),
    alike: page('both'),
    new: 'ours',
    file: 'ours',
    'folder/a': 'ours',
  });
  agent('rm deleted');
  writeFiles(second.worktreeDir, {
    ...{ apart: page('one', 'theirs'), 'same-line': page('theirs'), alike: page('both'), deleted: page('theirs') },
    ...{ theirs: page('theirs'), new: 'theirs', 'file/a': 'theirs', folder: 'theirs' },
  });
  rmSync(join(second.worktreeDir, 'gone'));
  const [ours, theirs] = await Promise.all([workspace.snapshot('ours'), second.snapshot('theirs')]);

  const { tree, conflicts } = await mergeEdits(workspace, { since: base, ours, theirs });

  expect(conflicts).toEqual(['deleted', 'file/a', 'folder', 'new', 'same-line']);
  expect(await workspace.changes(ours, tree)).toEqual([
    { kind: 'modified', path: 'apart' },
    { kind: 'deleted', path: 'gone' },
    { kind: 'modified', path: 'theirs' },
  ]);
  expect(String(await workspace.readFile(tree, 'apart'))).toBe(page('ours', 'theirs'));

  writeFiles(second.worktreeDir, { late: 'late' });
  await workspace.removeTrees();
  expect(existsSync(second.worktreeTop)).toBe(false);
  expect(inStore('log', '--glob=refs/saved', '--format=', '--name-only')).toContain('late');
});
