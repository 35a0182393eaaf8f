// What is particular to Gitea's API, on a real one whose pages hold three entries.
import { setTimeout as sleep } from 'node:timers/promises';
import { openRepository } from '../../src/forge/forges.js';
import { configSchema } from '../../src/project/config/schema.js';
import { trackerSettings } from '../../src/project/config/tracker.js';
import { repository } from '../refresh/scene.js';
import { startGitea } from '../support/gitea.js';
import { fakeGitHub } from '../support/github.js';
import { until } from '../support/project.js';

const gitea = await startGitea();
afterAll(() => gitea.stop());

const { root, git, commit } = repository();
const name = await gitea.repository();
const [owner, reviewer] = [gitea.owner, gitea.reviewer].map(
  (person) => (route, body?) => person(route.replace(' ', ` /repos/${name}`), body),
);
const open = (GITEA_TOKEN, forge?, more?) =>
  openRepository({
    settings: trackerSettings(configSchema.parse({ test_command: 'true', forge }), root),
    env: { GITEA_TOKEN },
    ...more,
  });

const WORKFLOW = 'name: CI\non: push\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: make\n';
const tip = commit('main', null, { a: '1\n', '.gitea/workflows/ci.yml': WORKFLOW });
git('remote', 'add', 'origin', gitea.owner.remote(name));
git('push', '--quiet', 'origin', 'main');
await until('Gitea to see the push', async () => !(await owner('GET ')).empty);
const repo = await open(gitea.owner.token);

it("reads a failed job's log", async () => {
  // This speaks for a runner, which takes the job, prints a line and fails.
  let headers = {};
  const call = async (method, body) => {
    const request = {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    return (await fetch(`${gitea.url}/api/actions/runner.v1.RunnerService/${method}`, request)).json();
  };
  const { token } = await owner('POST /actions/runners/registration-token');
  const { runner } = await call('Register', { name: 'here', token, labels: ['here'] });
  headers = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
  const task = await until('the job', async () => (await call('FetchTask', {})).task);
  const time = new Date().toISOString();
  await call('UpdateLog', { taskId: task.id, index: 0, rows: [{ time, content: 'not ok 3' }], noMore: true });
  await call('UpdateTask', { state: { id: task.id, result: 'RESULT_FAILURE', stoppedAt: time } });
  const [check] = await repo.checks.of(tip);
  expect([check, await check.log()]).toMatchObject([
    { name: 'CI / test', state: 'failed' },
    expect.stringContaining('not ok 3'),
  ]);
}, 60_000);

it('reads every page of issues, statuses, pull requests and reviews', async () => {
  const five = [1, 2, 3, 4, 5];
  for (const at of five) commit(`story/${at}`, 'main', { a: `${at}0\n` });
  git('push', '--quiet', '--all', 'origin');
  await until('Gitea to see the push', () => owner('GET /branches/story/5').catch(() => false));
  const [pulls, head] = [await repo.pullRequests('origin'), git('rev-parse', 'story/1')];
  const values = { title: 'A', body: '', base: 'main', draft: false };
  for (const at of five) await until('the pull request', () => pulls.create(`story/${at}`, values).catch(() => false));
  for (const at of five) {
    await repo.issues.create({ title: 'B', body: '', labels: ['one', `label ${at}`] });
    await repo.checks.pass(head, { name: `check ${at}`, description: '', url: '' });
    await reviewer('POST /pulls/1/reviews', { event: 'REQUEST_CHANGES', body: `Review ${at}` });
    await repo.comments.add(1, `Comment ${at}`);
  }
  const statuses = (await repo.checks.of(head)).filter((check) => check.name.startsWith('check'));
  const reviews = (await repo.comments.listReviews(1)).filter(({ verdict }) => verdict === 'changes');
  const lists = [
    await pulls.listOpen(),
    await repo.issues.listOpen('one'),
    statuses,
    reviews,
    await repo.comments.list(1),
    await repo.issues.listOpen('none'),
  ];
  expect(lists.map(({ length }) => length)).toEqual([5, 5, 5, 5, 5, 0]);
  expect([(await pulls.create('story/1', values)).number, (await owner('GET /labels?page=2')).length]).toEqual([1, 3]);

  await owner(`POST /pulls/1/reviews/${reviews.at(-1).key.slice('review-'.length)}/dismissals`, { message: 'No' });
  await owner('POST /pulls/1/reviews', { event: 'PENDING', body: '/storyrun Unsent' });
  expect((await repo.comments.listReviews(1)).map(({ verdict }) => verdict)).toEqual(five.map(() => undefined));
  await owner('DELETE /branches/story/2');
  await until('its closing', async () => (await pulls.find('story/2')).state === 'closed');
}, 120_000);

it("knows who may write with a writer's token too, and does not guess in an organisation", async () => {
  const logins = ['owner', 'reviewer', 'stranger', 'nobody'];
  for (const { token } of [gitea.owner, gitea.reviewer])
    expect(await Promise.all(logins.map((await open(token)).mayWrite))).toEqual([true, true, false, false]);

  await gitea.owner('POST /orgs', { username: 'acme' });
  await gitea.owner('POST /orgs/acme/repos', { name: 'shop' });
  await gitea.owner('PUT /repos/acme/shop/collaborators/reviewer', { permission: 'write' });
  const readers = {
    name: 'readers',
    includes_all_repositories: true,
    permission: 'read',
    units: ['repo.code', 'repo.pulls'],
  };
  await gitea.owner(`PUT /teams/${(await gitea.owner('POST /orgs/acme/teams', readers)).id}/members/stranger`);
  expect((await gitea.owner('GET /repos/acme/shop/assignees')).map(({ login }) => login)).toContain('stranger');
  const asks = async ({ token }) => (await open(token, { repository: 'acme/shop' })).mayWrite('stranger');
  expect(await asks(gitea.owner)).toBe(false);
  await expect(asks(gitea.reviewer)).rejects.toThrow('must be an administrator');
});

it('tells a label from an edit after it', async () => {
  const { number } = await owner('POST /issues', { title: 'C' });
  await (await open(gitea.reviewer.token)).issues.addLabels(number, ['agent']);
  expect(await repo.issues.labelling(number, 'agent')).toMatchObject({ by: 'reviewer', mayBeEditedSince: false });
  await sleep(1100);
  await owner(`PATCH /issues/${number}`, { body: 'Other' });
  expect((await repo.issues.labelling(number, 'agent')).mayBeEditedSince).toBe(true);
  const anonymous = await open(undefined, { kind: 'gitea' }, { isReadOnly: true });
  expect((await anonymous.issues.read(number)).body).toBe('Other');
});

it('gives its token to no remote that is not Gitea', async () => {
  const hub = await fakeGitHub();
  hub.faults.push({ on: 'GET /api/v1/version', answer: 404 });
  git('remote', 'set-url', 'origin', `${hub.url}/acme/shop.git`);
  await expect(open(hub.token)).rejects.toThrow('The remote origin is not on github.com');
  // The stand-in uses a fault up only for a request that has its token.
  expect([hub.requests, hub.faults.length]).toEqual([['GET /api/v1/version'], 1]);
  hub.stop();
});
