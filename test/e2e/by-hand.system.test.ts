// What a person does with git between two commands.
import { featureStory, featureTurns } from '../batch/features.js';
import { useHome } from '../support/project.js';

const home = useHome();

/** The story `b` depends on `a`. */
function scene(config = {}) {
  const project = home.project({
    config: { pipeline: 'quick', ...config },
    files: { '.harness/stories/story-001.yaml': null },
    stories: { a: featureStory('a'), b: featureStory('b', { depends_on: ['a'] }) },
    turns: { ...featureTurns('a'), ...featureTurns('b', { needs: ['a'] }) },
  });
  const git = (line) => project.git(...line.split(' '));
  const onBranch = (work) => (git('switch --quiet story/a'), work(), git('switch --quiet main'));
  /** Also says who was paid. */
  async function cli(line) {
    const before = project.calls().length;
    const result = await project.cli(...line.split(' '));
    return { ...result, paid: project.stages().slice(before), said: result.stderr + result.stdout };
  }
  const status = async (id) => (await cli(`status ${id} --json`)).json;
  return { project, git, onBranch, cli, status };
}
const saying = (text) => expect.stringContaining(text);
const refused = (text) => ({ exitCode: 1, paid: [], said: saying(text) });
const MORE = {
  ...featureTurns('a', { write: { 'src/more.js': "export const name = 'more';\n" } }),
  'a/tester': {
    ...featureTurns('a')['a/tester'],
    write: featureTurns('more')['more/tester'].write,
  },
};

it('says when a branch is no longer the one that was proven, or is gone', async () => {
  const { project, git, onBranch, cli, status } = scene();
  await cli('run --all');
  expect(await status('a')).toMatchObject({ stale: false, since_delivery: null });
  expect((await cli('diff a')).stderr).toBe('');

  onBranch(() => project.commit('Add notes', { 'NOTES.md': 'Mine\n' }));
  const next_command = 'storyrun refresh a --stack';
  expect(await status('a')).toMatchObject({ stale: true, since_delivery: 'changed', next_command });
  for (const line of ['status a', 'digest', 'diff a'])
    expect((await cli(line)).said).toContain('story/a has changed since it was proven');
  expect(await cli('refresh a --stack')).toMatchObject({ exitCode: 0, paid: [] });
  expect(await status('a')).toMatchObject({ stale: false, since_delivery: null });

  git('branch -D story/a');
  expect(await status('b')).toMatchObject({
    stale_dependencies: [{ id: 'a', change: 'gone' }],
    next_command: 'storyrun report b',
  });
  expect((await cli('digest --json')).json.review[0]).toMatchObject({ id: 'a', since_delivery: 'deleted' });
  const [, cure] = /story\/a is gone\. `git (.*?)`/.exec((await cli('run a')).said);
  git(cure);
  expect([await status('a'), await status('b')]).toMatchObject(Array(2).fill({ stale: false, since_delivery: null }));
}, 300_000);

it('pays for nothing on a story that was reverted, until the revert is', async () => {
  const { git, cli, status } = scene();
  await cli('run a --max-cost 100');
  git('merge --no-ff --no-edit story/a');
  expect(await status('a')).toMatchObject({ merged: true });
  git('revert --no-edit -m 1 HEAD');
  expect(await status('a')).toMatchObject({ merged: false, since_delivery: 'reverted' });
  for (const line of ['run a', 'reopen a --note More', 'refresh a'])
    expect(await cli(line)).toMatchObject(refused('a was merged, and then reverted'));
  expect(await cli('run --all')).toMatchObject({ exitCode: 2, paid: [] });
  expect((await status('b')).reason.code).toBe('dependency_missing');
  expect((await cli('digest batch-001 --json')).json).toMatchObject({ review: [], reverted: [{ id: 'a' }] });

  git('revert --no-edit HEAD');
  expect(await cli('run --all')).toMatchObject({ exitCode: 0, paid: ['implementer', 'tester', 'verifier'] });
}, 300_000);

it('asks for a refresh before it reopens a branch that was rebased', async () => {
  const { project, git, onBranch, cli } = scene();
  await cli('run a');
  project.commit('Move on', { 'NOTES.md': 'Theirs\n' });
  onBranch(() => git('rebase --quiet main'));
  expect(await cli('reopen a --note More')).toMatchObject(refused('`storyrun refresh a` moves the story'));
  expect(await cli('refresh a')).toMatchObject({ exitCode: 0, paid: [] });
  project.script(MORE);
  expect(await cli('reopen a --note More')).toMatchObject({ exitCode: 0 });
  expect(await cli('wait a')).toMatchObject({ exitCode: 0 });
}, 300_000);

it('neither resumes on a base that was merged in, nor takes up again what a person has finished', async () => {
  const { project, git, onBranch, cli } = scene();
  project.script(featureTurns('a', { blocked: 'Unclear.' }));
  expect(await cli('run a')).toMatchObject({ exitCode: 2 });
  project.commit('Move on', { 'NOTES.md': 'Theirs\n' });
  onBranch(() => git('merge --no-edit main'));
  const early = await cli('resume a');
  expect(early).toMatchObject(refused('story/a has taken in commits of main'));
  git(/`git (.*?)`/.exec(early.said)[1]);
  expect(await cli('run --all')).toMatchObject({ exitCode: 2, paid: ['implementer'] });

  git('merge --no-edit story/a');
  expect(await cli('run --all')).toMatchObject({ paid: [], said: saying('main already holds its unfinished work') });
}, 300_000);

it('knows a merged story after its base is renamed', async () => {
  const { git, cli, status } = scene();
  await cli('run --all');
  git('merge --no-ff --no-edit story/a');
  git('branch -m main trunk');
  expect([await status('a'), await status('b')]).toMatchObject([{ merged: true }, { merged: false }]);
  expect(await cli('refresh --all')).toMatchObject(refused('`storyrun refresh b --base BRANCH`'));
  expect(await cli('refresh --all --base trunk')).toMatchObject({ exitCode: 0, paid: [] });
  expect(await cli('refresh --all')).toMatchObject({ exitCode: 0, said: saying('b is up to date with trunk') });
}, 300_000);

it('stops a refresh at the resolver when nothing of the story is left', async () => {
  const { project, git, cli } = scene({ history: 'local' });
  await cli('run a');
  const tip = git('rev-parse story/a');
  git('merge --squash story/a');
  const edited = { 'src/a.js': "export const name = 'a'; // Reviewed.\n" };
  project.commit('Add a', edited);
  project.script({ resolver: { write: edited } });
  expect(await cli('refresh a')).toMatchObject({ exitCode: 0, paid: ['resolver'], said: saying('nothing was left') });
  expect(await cli('refresh --all')).toMatchObject({ exitCode: 0, paid: [], said: saying('nothing was left') });
  expect(git('rev-parse story/a')).toBe(tip);
}, 300_000);

it('refreshes for no turn a story that was merged while it was reopened', async () => {
  const { project, git, cli, status } = scene();
  await cli('run a');
  project.script({ ...MORE, 'a/implementer': { ...MORE['a/implementer'], waitFor: 'go' } });
  await cli('reopen a --note More');
  git('merge --no-ff --no-edit story/a');
  project.release('go');
  expect(await cli('wait a')).toMatchObject({ exitCode: 0 });
  expect(await status('a')).toMatchObject({ merged: false });
  expect(await cli('refresh a')).toMatchObject({ exitCode: 0, paid: [] });
  git('merge --ff-only story/a');
  expect(git('ls-files src')).toContain('src/more.js');
}, 300_000);
