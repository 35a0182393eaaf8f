// From a request that is too large to stacked pull requests.
import { join } from 'node:path';
import { parse } from 'yaml';
import { DONE, output } from '../agents/replies.js';
import { splitText, taking } from '../planning/sample.js';
import { acpAgent } from '../support/acp-agents.js';
import { startGitea } from '../support/gitea.js';
import { projectOnGitea } from '../support/on-gitea.js';
import { until, useHome } from '../support/project.js';
import { HONEST_WORK, testFile } from '../support/sample.js';
import { useTerminals } from '../support/terminal.js';

const home = useHome();
const openTerminal = useTerminals();
const gitea = await startGitea();
afterAll(() => gitea.stop());

const CRITERIA = ['slug("Café") is "cafe"', 'slug(" a") is "a"'];
const SPEC = `## Acceptance criteria\n\n- [ ] ${CRITERIA.join('\n- [ ] ')}\n`;
const mentions = { searched: 'git grep slug', found: [] };
const split = (...numbers: number[]) => splitText(...numbers.map((number) => ({ ...taking(number), mentions })));
const SECOND_STORY = {
  'story-003/implementer': {
    write: { 'src/slug.js': HONEST_WORK.implementer['src/slug.js'].replace('title.', 'title.trim().') },
  },
  'story-003/tester': {
    write: { 'test/trim.test.js': testFile('spaces go', `assert.equal(slug(' a'), 'a')`) },
    outputs: { 'tests.json': { covers: [{ criterion: 1, files: ['test/trim.test.js'] }] } },
  },
};
const QUICK = ['--pipeline', 'quick'];

it('splits an issue, runs the stories as a batch, and stacks their pull requests', async () => {
  const refused = { shell: `${output('story.yaml', split(1, 1))}; storyrun check` };
  const { project, owner } = await projectOnGitea(home, gitea, {
    config: { pull_request: true },
    turns: {
      drafter: [refused, { outputs: { 'story.yaml': split(1, 2) } }],
      ...SECOND_STORY,
      'story-003/verifier': [{ blocked: 'Which spaces?' }],
    },
  });
  await owner('POST /issues', { title: 'Safe slugs', body: SPEC });

  const { json } = await project.cli('plan', '--issue', '1', '--yes', '--json', ...QUICK);
  expect(json).toMatchObject({
    id: 'story-003',
    pushed: true,
    stories: [{ id: 'story-002' }, { id: 'story-003', depends_on: ['story-002'] }],
  });
  const [first, second] = project.calls('drafter');
  const [{ stdout, stderr }] = first.shell;
  for (const heard of [stdout + stderr, second.prompt]) expect(heard).toMatch(/already in "Part 1".*in no story: 2/s);

  const stopped = await project.cli('run', json.id, '--json');
  expect(stopped).toMatchObject({ exitCode: 2, json: { id: 'story-003', status: 'escalated' } });
  expect(await project.cli('run', '--issue', '1', '--json')).toMatchObject({
    exitCode: 0,
    json: { id: 'story-003', status: 'completed' },
    stderr: expect.stringContaining('planned already, as story-002, story-003'),
  });
  expect((await project.cli('digest')).stdout).toContain('2 of 2 stories completed');
  expect(project.calls('implementer')[0].prompt).toContain('This is story 1 of 2');
  await until('both pull requests', async () => (await owner('GET /pulls')).length === 2);
  const pulls = (await owner('GET /pulls')).sort((a, b) => a.head.ref.localeCompare(b.head.ref));
  expect(pulls.map(({ head, base, body }) => [head.ref, base.ref, body.includes('Closes #1')])).toEqual([
    ['story/story-002', 'main', false],
    ['story/story-003', 'story/story-002', true],
  ]);
}, 300_000);

it('has intake run every story of a split, and report once all have completed', async () => {
  const choice = { pipeline: 'quick', reason: 'It is small.', adds_promise: false };
  const { project, owner, said } = await projectOnGitea(home, gitea, {
    turns: {
      chooser: { outputs: { 'choice.json': choice } },
      drafter: { outputs: { 'story.yaml': split(1, 2) } },
      ...SECOND_STORY,
      'story-002/implementer': [{ blocked: 'Which accents?' }],
    },
  });
  const intake = async () => expect(await project.cli('intake', '--label', 'agent')).toMatchObject({ exitCode: 0 });
  await owner('POST /labels', { name: 'agent', color: '#cccccc' });
  await owner('POST /issues', { title: 'Safe slugs', body: SPEC });
  await owner('POST /issues/1/labels', { labels: ['agent'] });

  await intake();
  await project.cli('wait', 'story-002');
  await intake();
  await owner('POST /issues/1/comments', { body: '/storyrun Latin only' });
  await intake();
  await until('the last story', () => project.state('story-003')?.completed);
  await intake();

  expect((await said(1)).slice(1)).toEqual([
    expect.stringContaining('Which accents?'),
    '/storyrun Latin only',
    expect.stringMatching(/proven `story-002`.*proven `story-003`.*in this order/s),
  ]);
}, 300_000);

it("splits a spec's folder in an interview with the real Gemini CLI, and offers to run the stories together", async () => {
  const project = home.project({ files: { 'specs/safe-slugs/spec.md': SPEC }, turns: SECOND_STORY });
  const real = await acpAgent('Gemini CLI', [
    { text: 'Two stories, accents first?' },
    { shell: output('story.yaml', split(1)) },
    DONE,
    { shell: `${output('story.yaml', split(1, 2))}; storyrun check` },
    { text: 'Both are written.' },
  ]);
  try {
    const { PATH, TMPDIR, ...env } = real.setUp(home.env.HOME!);
    Object.assign(project.env, env, { PATH: `${PATH.split(':')[0]}:${project.env.PATH}` });
    project.configure({ stages: { interviewer: { agent: real.agent } } });

    const terminal = openTerminal(project, 'plan', '--from', join('specs', 'safe-slugs'), ...QUICK);
    await terminal.shows('accents first?');
    await terminal.enter('Yes');
    await terminal.shows('Both are written.');
    await terminal.enter('/exit');
    await terminal.shows('Approve these 2 stories?');
    terminal.press('y');
    await terminal.shows('Run these 2 stories now, as one batch?');
    terminal.press('Enter');
    await terminal.shows('2 of 2 stories completed');
    expect(await terminal.exitCode()).toBe(0);

    expect(real.requests[0]).toMatch(/One story, or several.*numbered here from 1 to 2/);
    expect(real.requests[3]).toContain('in no story: 2');
    expect(real.requests[4]).toContain('The story passes');
    expect(parse(project.git('show', 'plan/story-003:.harness/stories/story-003.yaml'))).toMatchObject({
      acceptance_criteria: CRITERIA.slice(1),
      approval: { how: 'prompt', source: 'the spec specs/safe-slugs', follows: 'story-002' },
    });
  } finally {
    await real.close();
  }
}, 300_000);
