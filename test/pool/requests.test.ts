// What is refused before anything reaches the cluster.
import { messageOf } from '../../src/platform/errors.js';
import { openHome } from '../../src/platform/home.js';
import { PushedStories } from '../../src/pool/client/pushed-stories.js';
import { requiredRemote } from '../../src/pool/client/remote.js';
import { readPoolSettings } from '../../src/pool/membership.js';
import { readKey } from '../../src/run/handle/shared-key.js';
import { Scene, writeAll } from './scene.js';

const scene = new Scene('', { 1: [] });
afterAll(() => scene.remove());
const project = { root: scene.root, top: scene.root };

const pushedFor = async (...ids) => (await PushedStories.open(project, await requiredRemote(project), {})).for(ids);
const refusalOf = (work) => work.then(() => 'no refusal', messageOf);

test('a story is refused with the cure until it is pushed, and then comes after those that it needs', async () => {
  scene.story(2, [1]);
  expect(await refusalOf(pushedFor('story-001', 'story-002'))).toContain('story-002.yaml is not committed');
  scene.commit('Add a story');
  expect(await refusalOf(pushedFor('story-001'))).toContain('`git push origin main`');
  scene.git('push', '--quiet', 'origin', 'main');
  const commit = scene.git('rev-parse', 'HEAD');
  expect((await pushedFor('story-002', 'story-001')).map(({ pushed }) => pushed)).toMatchObject([
    { id: 'story-001', commit, baseRef: 'main' },
    { id: 'story-002', story: { commit, file: '.harness/stories/story-002.yaml' } },
  ]);
});

test('a missing key, a short one and bad settings are refused with their file', async () => {
  const { dir } = scene.machine('guest', '');
  const home = await openHome(dir);
  expect(await refusalOf(readKey(home))).toContain('pool.key is missing');
  writeAll(dir, { 'pool.yaml': 'repositories: []\nslot: 2\n', 'pool.key': 'short\n' });
  expect(await refusalOf(readPoolSettings(home))).toMatch(/pool\.yaml:2: .*slots/);
  writeAll(dir, { 'pool.yaml': 'repositories: []\n' });
  expect(await refusalOf(readPoolSettings(home))).toContain('pool.key has fewer than 32 characters');
});

test("a spec's folder is refused until the base holds each of its files", async () => {
  const file = 'specs/001-shelf/spec.md';
  writeAll(scene.root, { [file]: '# Shelf\n\n## Acceptance criteria\n\n- It is sorted\n' });
  scene.commit('Add a spec');
  scene.git('push', '--quiet', 'origin', 'main');
  writeAll(scene.root, { 'specs/001-shelf/plan.md': 'Use a collator.' });
  expect(await refusalOf(pushedFor('001-shelf'))).toContain('does not hold specs/001-shelf/plan.md');
  scene.commit('Add its plan');
  scene.git('push', '--quiet', 'origin', 'main');
  const commit = scene.git('rev-parse', 'HEAD');
  expect(await pushedFor('001-shelf')).toMatchObject([
    { pushed: { id: '001-shelf', commit, story: { commit, file } } },
  ]);
});
