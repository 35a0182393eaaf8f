// From an issue on a real Gitea to a merged pull request.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { QUESTIONS, answer, plannedText } from '../planning/sample.js';
import { startGitea } from '../support/gitea.js';
import { projectOnGitea } from '../support/on-gitea.js';
import { until, useHome } from '../support/project.js';

const home = useHome();
const gitea = await startGitea();
afterAll(() => gitea.stop());

const chooser = {
  outputs: {
    'choice.json': {
      pipeline: 'story',
      reason: 'It changes what slug does.',
      adds_promise: true,
      promise: 'Accents are dropped.',
    },
  },
};
const drafting = { outputs: { 'story.yaml': plannedText() } };
const merge = (owner, number) =>
  until('the merge', () =>
    owner(`POST /pulls/${number}/merge`, { Do: 'merge' }).then(
      () => true,
      () => false,
    ),
  );

it('takes an issue as a writer labelled it, asks there, and closes it with its pull request', async () => {
  const { project, owner, reviewer, stranger, said } = await projectOnGitea(home, gitea, {
    config: { pull_request: true },
    turns: { chooser, drafter: [{ blocked: 'Which scripts?' }, drafting] },
  });
  await owner('POST /labels', { name: 'agent', color: '#cccccc' });
  await stranger('POST /issues', { title: 'Accents', body: 'They break links.<!-- HIDDEN -->' });
  await stranger('POST /issues', { title: 'Edited', body: 'Harmless.' });
  await stranger('POST /issues', { title: 'UNLABELLED' });
  for (const number of [1, 2]) await reviewer(`POST /issues/${number}/labels`, { labels: ['agent'] });
  // Gitea's times are in whole seconds.
  await sleep(1100);
  await stranger('PATCH /issues/2', { body: 'EVIL' });

  expect(await project.cli('intake', '--label', 'agent')).toMatchObject({ exitCode: 0 });
  await stranger('PATCH /issues/1', { body: 'EVIL' });
  await stranger('POST /issues/1/comments', { body: '/storyrun EVIL' });
  expect(await project.cli('intake', '--label', 'agent')).toMatchObject({ exitCode: 0 });
  expect(await said(1)).toEqual([
    expect.stringContaining('when reviewer gave it the label `agent`'),
    expect.stringMatching(/has a question[^]*Which scripts\?/),
  ]);
  expect(project.stages()).toEqual(['chooser', 'drafter']);

  await reviewer('POST /issues/1/comments', { body: '/storyrun Latin only' });
  expect(await project.cli('schedule', 'add', 'intake', '--label', 'agent', '--every', '4s')).toMatchObject({
    exitCode: 0,
  });
  await until('the result', async () => (await said(1)).length > 2);
  await project.cli('schedule', 'remove', 'intake');
  expect((await said(1)).slice(2)).toEqual([expect.stringMatching(/completed and proven[^]*\/pulls\/4\n/)]);
  expect([await said(2), await said(3)]).toEqual([[expect.stringContaining('may have been edited')], []]);
  expect(
    project
      .calls('drafter')
      .map(({ prompt }) => /They break links[^]*Latin only|Latin only[^]*They break links/.test(prompt)),
  ).toEqual([false, true]);
  expect(project.calls().filter(({ prompt }) => /EVIL|HIDDEN|UNLABELLED/.test(prompt))).toEqual([]);

  expect((await owner('GET /pulls/4')).body).toMatch(/ Closes #1\./);
  await merge(owner, 4);
  await until('the issue to close', async () => (await owner('GET /issues/1')).state === 'closed');
}, 300_000);

it('runs an issue with one command, and closes a brief whose story is merged by hand', async () => {
  const { project, owner } = await projectOnGitea(home, gitea, {
    config: { tracker: 'gitea' },
    turns: {
      chooser,
      drafter: { outputs: { 'story.yaml': plannedText({ risks: [...QUESTIONS, 'wrong-results'].map(answer) }) } },
      implementer: [{ blocked: 'Which accents?' }],
    },
  });
  const finding = {
    title: 'Accents',
    body: 'They stay.',
    category: 'correctness',
    severity: 2,
    confidence: 'high',
    paths: ['src/slug.js'],
  };
  writeFileSync(join(home.folder, 'finding.json'), JSON.stringify(finding));
  const { key } = (await project.cli('briefs', '--add', join(home.folder, 'finding.json'), '--json')).json;
  expect((await project.cli('sync', '--json')).json.filed).toHaveLength(1);
  expect((await owner('GET /issues/1')).labels.map(({ name }) => name)).toContain('storyrun');
  expect([(await project.cli('intake', '--label', 'storyrun')).stdout, project.calls()]).toEqual([
    expect.stringContaining('gave it that label itself'),
    [],
  ]);

  expect(await project.cli('run', '--issue', '1', '--json')).toMatchObject({ exitCode: 2, json: { id: 'story-002' } });
  // The person ties the story to the brief, and has the same command go on.
  const file = '.harness/stories/story-002.yaml';
  project.commit('Name the brief', { [file]: `${project.git('show', `plan/story-002:${file}`)}\nbrief_key: ${key}\n` });
  expect(await project.cli('run', '--issue', '#1', '--json')).toMatchObject({ exitCode: 0, json: { id: 'story-002' } });
  expect(project.calls('drafter')).toHaveLength(1);
  expect((await project.cli('briefs', '--json')).json).toHaveLength(1);

  project.git('merge', '--quiet', '--no-edit', '--strategy-option=ours', 'story/story-002');
  expect((await project.cli('briefs', '--json')).json).toEqual([]);
  await project.cli('sync');
  expect((await owner('GET /issues/1')).state).toBe('closed');
}, 300_000);
