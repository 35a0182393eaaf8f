import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { placeTrees, removeTreesFolder, treesDirOf } from '../../../src/platform/git/workspace/trees-folder.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-')));
afterAll(() => rmSync(folder, { recursive: true }));
const checkout = join(folder, 'project');
const hidden = (id) => join(folder, '.local/state/storyrun/runs/project', id);

function placed(runDir, top = checkout) {
  placeTrees(runDir, top);
  return treesDirOf(runDir);
}

it('puts the trees of a hidden home beside its first dot folder, once', () => {
  const trees = placed(hidden('new'));
  expect(dirname(trees)).toBe(join(folder, 'storyrun-trees'));
  expect(placed(hidden('new'))).toBe(trees);
});

it("keeps them in the run's folder when that is not hidden, has them already, or lies in the checkout", () => {
  const visible = join(folder, 'home/runs/project/a');
  mkdirSync(join(hidden('old'), 'worktree'), { recursive: true });
  expect(placed(visible)).toBe(visible);
  expect(placed(hidden('old'))).toBe(hidden('old'));
  expect(placed(hidden('dotfiles'), folder)).toBe(hidden('dotfiles'));
});

it('removes their folder only when it is empty', () => {
  const trees = placed(hidden('done'));
  mkdirSync(trees);
  writeFileSync(join(trees, 'notes'), '');
  removeTreesFolder(hidden('done'));
  expect(existsSync(trees)).toBe(true);
  rmSync(join(trees, 'notes'));
  removeTreesFolder(hidden('done'));
  expect(existsSync(trees)).toBe(false);
});
