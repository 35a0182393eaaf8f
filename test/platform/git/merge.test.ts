import { join } from 'node:path';
import { Store } from '../../../src/platform/git/store/store.js';
import { merge } from '../../../src/platform/git/store/transplant.js';
import { repository } from '../../refresh/scene.js';

it('leaves every kind of conflict as a file that can be resolved', async () => {
  const { folder, root, env, commit } = repository();
  const lines = 'a\nb\nc\nd\ne\nf\n';
  const start = { text: 'one\n', old: lines, kept: 'k\n', gone: 'g\n', binary: '\0a', same: 's\n' };
  const from = commit('main', null, start);
  const story = commit('story', from, {
    ...{ text: 'story\n', old: `${lines}story\n`, kept: null, gone: 'story\n' },
    ...{ binary: '\0story', place: 'a file\n' },
  });
  const base = commit('main', from, {
    ...{ text: 'base\n', old: null, renamed: lines, kept: 'base\n', gone: null },
    ...{ binary: '\0base', 'place/in': 'a folder\n' },
  });
  const store = new Store(join(folder, 'store.git'), root, env);
  await store.ensure();

  const { tree, conflicts } = await merge(store, { from: [from], base, story });
  const read = (path) => store.git.ask(['cat-file', 'blob', `${tree}:${path}`]);
  expect(await read('text')).toMatch(/^<{7} base\nbase\n\|{7} .*\none\n={7}\nstory\n>{7} story$/);
  expect(await Promise.all(['renamed', 'kept', 'gone', 'binary', 'same', 'place/in', 'old'].map(read))).toEqual([
    ...[`${lines}story`, 'base', 'story', '\0base', 's', 'a folder', undefined],
  ]);
  expect(await read('place~story')).toBe('a file');
  expect(conflicts.filter(({ path }) => !path.startsWith('place'))).toEqual([
    { path: 'binary', base: 'changed', story: 'changed' },
    { path: 'gone', base: 'deleted', story: 'changed' },
    { path: 'kept', base: 'changed', story: 'deleted' },
    { path: 'text', base: 'changed', story: 'changed' },
  ]);
});
