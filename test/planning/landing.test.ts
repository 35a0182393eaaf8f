import { chmodSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { GATES } from '../../src/gates/index.js';
import { createDraft } from '../../src/planning/drafts.js';
import { land as landAll } from '../../src/planning/landing.js';
import { configSchema } from '../../src/project/config/schema.js';
import { findStory } from '../../src/project/stories/find.js';
import { loadPlan } from '../../src/project/plan/load.js';
import { useHome } from '../support/project.js';
import { planned } from './sample.js';

const home = useHome();
const FILE = '.harness/stories/story-002.yaml';
let approvals = 0;

async function land(work) {
  const { stories, ...rest } = await landAll(work);
  return { ...stories[0], ...rest };
}

async function landing(project, settings = {}, root = project.root) {
  const request = { text: 'Accents', source: 'the person' };
  const draft = await createDraft(join(project.agentDir, 'drafts'), {
    request,
    base: project.git('rev-parse', 'main'),
  });
  const approval = { by: 'Test', at: new Date(++approvals * 1000).toISOString(), how: 'flag', source: 'the person' };
  const config = configSchema.parse({ test_command: 'x', ...settings });
  return {
    project: { root, top: project.root },
    config,
    draft,
    stories: [planned({ approval })],
    runs: [],
    push: true,
  };
}

function withRemote(project) {
  const remote = join(project.agentDir, 'remote.git');
  project.git('clone', '--quiet', '--bare', '.', remote);
  project.git('remote', 'add', 'origin', remote);
  return { remote, there: (...args) => project.git('-C', remote, ...args) };
}

function dirty(project) {
  project.write({ 'src/slug.js': 'staged\n' });
  project.git('add', 'src');
  project.write({ 'src/slug.js': 'edited\n', 'notes.txt': 'untracked\n' });
  return () => ['diff', 'diff --cached', 'status --short'].map((command) => project.git(...command.split(' ')));
}

it("commits on plan/<id> from the base, whatever is checked out, and leaves the person's files and index alone", async () => {
  const project = home.project();
  const { there } = withRemote(project);
  project.git('switch', '--quiet', '-c', 'story/story-001');
  const other = project.commit('Work of a run', { 'src/work.js': '' });
  const look = dirty(project);
  const before = [look(), readFileSync(join(project.root, '.git/index'))];

  const landed = await land(await landing(project));

  expect(landed).toMatchObject({ id: 'story-002', branch: 'plan/story-002', pushed: true, notes: [] });
  expect(readFileSync(join(project.root, '.git/index'))).toEqual(before[1]);
  expect([look(), project.git('rev-parse', 'HEAD')]).toEqual([before[0], other]);
  expect(there('diff', '--name-only', 'main', 'plan/story-002')).toBe(FILE);
  expect(parse(there('show', `plan/story-002:${FILE}`)).story.id).toBe('story-002');
});

it('finds a story on its branch, also one that was only fetched, until the checkout has the file', async () => {
  const project = home.project();
  withRemote(project);
  const { project: where, config } = await landing(project);
  await expect(findStory(where, config, 'story-002')).rejects.toThrow('There is no story');
  await land(await landing(project));
  const load = async () => loadPlan(where, await findStory(where, config, 'story-002'), { gates: GATES });

  expect(await load()).toMatchObject({
    plan: { storyFile: FILE },
    warnings: [expect.stringContaining('--source plan/story-002')],
  });
  project.git('branch', '-D', 'plan/story-002');
  expect((await load()).warnings[0]).toContain('origin/plan/story-002');
  project.story('story-002', { acceptance_criteria: ['Edited'] });
  expect(await load()).toMatchObject({ plan: { story: { acceptance_criteria: ['Edited'] } }, warnings: [] });
});

it('passes over the ids of files, branches, history, runs and the remote', async () => {
  const project = home.project();
  const { there } = withRemote(project);
  const next = async (more = {}) => (await land({ ...(await landing(project)), ...more })).id;
  project.story('story-010');
  expect(await next()).toBe('story-011');
  project.git('branch', 'story/story-020');
  expect(await next()).toBe('story-021');
  project.commit('A report', { '.harness/history/story-030/report.md': '' });
  project.write({ '.harness/history': null });
  expect(await next()).toBe('story-031');
  expect(await next({ runs: ['story-040'] })).toBe('story-041');
  there('branch', 'plan/story-050');
  expect(await next()).toBe('story-051');
});

it.each(['branch', 'base'])('gives three planners at once an id each, with plan_commit: %s', async (plan_commit) => {
  const project = home.project();
  const landings = await Promise.all([1, 2, 3].map(() => landing(project, { plan_commit })));
  const landed = await Promise.all(landings.map(land));

  expect(new Set(landed.map(({ id }) => id)).size).toBe(3);
  for (const [at, { id, branch, file }] of landed.entries()) {
    expect(branch).toBe(plan_commit === 'base' ? 'main' : `plan/${id}`);
    expect(project.git('show', `${branch}:${file}`)).toContain(landings[at].stories[0].approval.at);
  }
  expect(project.git('status', '--short')).toBe('');
});

it('keeps the story when a push fails, and pushes that same commit later', async () => {
  const project = home.project();
  const { remote, there } = withRemote(project);
  const work = await landing(project);
  renameSync(remote, `${remote}.away`);
  const failed = await land(work);
  expect(failed).toMatchObject({ id: 'story-002', pushed: false, problem: expect.stringContaining('remote.git') });
  renameSync(`${remote}.away`, remote);
  expect(await land(work)).toMatchObject({ id: 'story-002', commit: failed.commit, pushed: true });
  expect(there('rev-parse', 'plan/story-002')).toBe(failed.commit);
});

it("pushes no plan that would publish the person's own commits", async () => {
  const project = home.project();
  const { there } = withRemote(project);
  project.commit('Not for anybody yet', { 'private.txt': '' });
  const work = await landing(project);
  expect(await land(work)).toMatchObject({
    pushed: false,
    notes: [expect.stringContaining('1 commit that origin lacks')],
  });
  expect(there('branch', '--list', 'plan/*')).toBe('');

  project.git('push', '--quiet', 'origin', 'main');
  expect(await land(work)).toMatchObject({ pushed: true, notes: [] });
  expect(there('branch', '--list', 'plan/*')).toBe('plan/story-002');
});

it('takes another id when a colleague pushed that one first', async () => {
  const project = home.project();
  const { there } = withRemote(project);
  const work = await landing(project);
  await land({ ...work, push: false });
  const theirs = there('commit-tree', '-m', 'Theirs', '-p', 'main', 'main^{tree}');
  there('branch', 'plan/story-002', theirs);

  expect(await land(work)).toMatchObject({
    id: 'story-003',
    pushed: true,
    notes: [expect.stringContaining('Somebody else')],
  });
  expect(there('rev-parse', 'plan/story-002')).toBe(theirs);
  expect(project.git('branch', '--list', 'plan/*')).toBe('plan/story-003');
});

it('puts the story in the project of a monorepo', async () => {
  const project = home.project({ files: { 'my app/.harness/config.yaml': 'test_command: node --test\n' } });
  const work = await landing(project, {}, join(project.root, 'my app'));
  const { id, branch } = await land(work);
  expect(project.git('diff', '--name-only', 'main', branch).trim()).toBe('my app/.harness/stories/story-001.yaml');
  expect(
    (await loadPlan(work.project, await findStory(work.project, work.config, id), { gates: GATES })).plan.story.story
      .id,
  ).toBe(id);
});

describe('with plan_commit: base', () => {
  const onBase = { plan_commit: 'base' };

  it('adds only the story to a checkout with work in it, and says so', async () => {
    const project = home.project();
    const { there } = withRemote(project);
    const look = dirty(project);
    const before = look();
    expect(await land(await landing(project, onBase))).toMatchObject({
      branch: 'main',
      pushed: true,
      notes: [expect.stringContaining('added to your checkout')],
    });
    expect([look(), existsSync(join(project.root, FILE))]).toEqual([before, true]);
    expect(there('show', '--name-only', '--format=', 'main')).toBe(FILE);
    expect(project.git('branch', '--list', 'plan/*')).toBe('');
  });

  it("moves a base that is not checked out, and does not push the person's own commits", async () => {
    const project = home.project();
    const { there } = withRemote(project);
    const pushed = there('rev-parse', 'main');
    project.commit('Private');
    project.git('switch', '--quiet', '-c', 'feature');
    const work = await landing(project, onBase);
    expect(await land(work)).toMatchObject({
      branch: 'main',
      pushed: false,
      notes: [expect.stringContaining('not pushed')],
    });
    expect([there('rev-parse', 'main'), existsSync(join(project.root, FILE))]).toEqual([pushed, false]);
    expect(await findStory(work.project, work.config, 'story-002')).toBe(join(project.root, FILE));
  });

  it("stays on its own branch when the base is a run's", async () => {
    const project = home.project();
    project.git('branch', 'story/story-001');
    const landed = await land(await landing(project, { ...onBase, base_branch: 'story/story-001' }));
    expect(landed).toMatchObject({ branch: 'plan/story-002', notes: [expect.stringContaining("a run's")] });
    expect(project.git('rev-parse', 'story/story-001')).toBe(project.git('rev-parse', 'main'));
  });
});

describe('a split', () => {
  async function split(project, settings = {}) {
    const work = await landing(project, settings);
    return { ...work, stories: ['A', 'B', 'C'].map((title) => ({ ...work.stories[0], story: { title } })) };
  }
  const chainOn = (git) =>
    git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/heads/plan')
      .split('\n')
      .filter(Boolean)
      .map((id) => parse(git('show', `plan/${id}:.harness/stories/${id}.yaml`)))
      .map(({ story, depends_on = [] }) => [story.title, story.id, ...depends_on].join(' '));
  const CHAIN = ['A story-002', 'B story-003 story-002', 'C story-004 story-003'];

  it.each(['branch', 'base'])(
    'gets its ids together beside other planners, with plan_commit: %s',
    async (plan_commit) => {
      const project = home.project();
      const landings = await Promise.all([split, landing, split].map((make) => make(project, { plan_commit })));
      const landed = await Promise.all(landings.map(landAll));

      expect(new Set(landed.flatMap(({ stories }) => stories.map(({ id }) => id))).size).toBe(7);
      for (const [at, { stories }] of landed.entries()) {
        const numbers = stories.map(({ id }) => Number(id.slice(-3)));
        expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
        for (const [index, { branch, file }] of stories.entries()) {
          const { depends_on, approval } = parse(project.git('show', `${branch}:${file}`));
          expect([depends_on?.[0], approval.at]).toEqual([stories[index - 1]?.id, landings[at].stories[0].approval.at]);
        }
      }
      expect(project.git('branch', '--list', 'plan/*').split('plan/').length - 1).toBe(plan_commit === 'base' ? 0 : 7);
    },
  );

  it.each([
    ['before any branch', [2, 3, 4]],
    ['after the first branch', [3, 4]],
    ['with a gap among the branches', [3]],
    ['after every branch', []],
  ])('lands each story once after a crash %s', async (_name, lost) => {
    const project = home.project();
    const work = await split(project);
    await landAll(work);
    for (const number of lost) project.git('branch', '-D', `plan/story-00${number}`);
    await landAll(work);
    expect(chainOn(project.git.bind(project))).toEqual(CHAIN);
  });

  it('goes on past an id that another planner took after the crash, and past the lock that the crash left', async () => {
    const project = home.project();
    const work = await split(project);
    await landAll(work);
    project.git('branch', '-D', 'plan/story-003', 'plan/story-004');
    await land(await landing(project));
    project.write({ '.git/refs/heads/plan/story-004.lock': '' });
    await landAll(work);
    expect(chainOn(project.git.bind(project))).toEqual([
      'A story-002',
      'Slugs drop accents story-003',
      'B story-006 story-002',
      'C story-007 story-006',
    ]);
  });

  it('pushes no story before the one it is built on, and renumbers from an id that a colleague has taken', async () => {
    const project = home.project();
    const { remote, there } = withRemote(project);
    project.write({ 'hooks/update': '#!/bin/sh\ntest "$1" != refs/heads/plan/story-003\n' }, remote);
    chmodSync(join(remote, 'hooks/update'), 0o755);
    const work = await split(project);
    expect(await landAll(work)).toMatchObject({
      stories: [{ pushed: true }, { pushed: false }, { pushed: false }],
      problem: expect.stringContaining('hook declined'),
    });
    expect(chainOn(there)).toEqual(CHAIN.slice(0, 1));

    there('branch', 'plan/story-003', there('commit-tree', '-m', 'Theirs', '-p', 'main', 'main^{tree}'));
    expect((await landAll(work)).notes).toEqual([expect.stringContaining('so the story is story-004')]);
    there('branch', '-D', 'plan/story-003');
    const renumbered = ['A story-002', 'B story-004 story-002', 'C story-005 story-004'];
    expect([chainOn(there), chainOn(project.git.bind(project))]).toEqual([renumbered, renumbered]);
  });

  it('is one commit on the base, also after a crash that left a branch of its own', async () => {
    const project = home.project();
    const { there } = withRemote(project);
    const work = await split(project, { plan_commit: 'base' });
    await landAll({ ...work, push: false });
    project.git('branch', 'plan/story-003');
    expect((await landAll(work)).stories).toMatchObject(Array(3).fill({ branch: 'main', pushed: true }));
    expect(there('log', '--format=%s', 'main')).toBe('story-002: Plan "A" and 2 more\nAdd slugs');
    expect(there('show', '--name-only', '--format=', 'main').split('\n')).toHaveLength(3);
    expect(project.git('branch', '--list', 'plan/*')).toBe('');
  });

  it('finds the one story of a draft that an earlier release stored', async () => {
    const project = home.project();
    const work = await landing(project);
    const { commit } = await land(work);
    await work.draft.save({ id: 'story-002' });
    expect(await land(work)).toMatchObject({ id: 'story-002', commit });
  });
});
