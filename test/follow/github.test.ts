// The follower on the stand-in for GitHub and a real remote. Rounds need an engine, so here there may be none.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pointsOfChecks } from '../../src/follow/checks.js';
import { Conversation } from '../../src/follow/conversation.js';
import { Follower } from '../../src/follow/follower.js';
import { startFollowing } from '../../src/forge/following.js';
import { openRepository } from '../../src/forge/forges.js';
import { publishPullRequest } from '../../src/forge/pull-request.js';
import { parseRemoteAddress } from '../../src/forge/remote-address.js';
import { configSchema } from '../../src/project/config/schema.js';
import { trackerSettings } from '../../src/project/config/tracker.js';
import { readReceipt } from '../../src/run/branch/pull-receipt.js';
import { savePlan, saveState } from '../../src/run/folder/store.js';
import { addRemote, repository } from '../refresh/scene.js';
import { newState, play } from '../story/simulator.js';
import { faultsOf } from '../support/github-description.js';
import { fakeGitHub } from '../support/github.js';

let hub;
beforeEach(async () => (hub = await fakeGitHub()));
afterEach(() => hub.stop());

const pace = { writeGapMs: 0, readRetries: 0, retryWaitMs: 0 };

async function scene(forge = {}) {
  const { folder, root, env, git, commit } = repository();
  const values = {
    test_command: 'true',
    max_pull_request_rounds: 0,
    github: { repository: 'acme/shop', api_url: hub.url },
    forge,
  };
  commit('main', null, {
    '.harness/config.yaml': JSON.stringify(values),
    '.github/pull_request_template.md': '## Checklist\r\n',
  });
  const bare = addRemote(git, folder, hub);
  const config = configSchema.parse(values);
  const [dir, base] = [join(folder, 'runs/shop/a'), git('rev-parse', 'main')];
  const delivered = commit('story/a', 'main', { a: 'A', '.harness/history/a/report.md': 'Report' });
  git('switch', '--quiet', 'main');
  const { plan, state: played } = play({});
  const where = { root, top: root, dir, record: join(folder, 'records/a'), worktree: join(dir, 'worktree') };
  const run = {
    id: 'a',
    workflowId: 'shop/a',
    where,
    base,
    branch: 'story/a',
    plan: await savePlan(dir, { ...plan, config }),
  };
  const state = { ...newState(run), completed: true, delivered, proof: played.proof };
  await saveState(state);
  const opened = await publishPullRequest(state, { config, env, pace });
  await startFollowing(state, opened, { env, config });

  const follower = new Follower({ home: { dir: folder } } as never, 'shop');
  async function poll() {
    const news = await follower.look();
    const done = [];
    for (const id of news.stories) done.push(await follower.tend(id));
    return { ...news, done, ...(await readReceipt(state)) };
  }
  const repo = await openRepository({ settings: trackerSettings(config, root), env, pace });
  const read = () => Conversation.read(repo, 1, state, { format: 1, said: [] });
  return { state, opened, poll, repo, read, git, commit, bare, config, env, base };
}

it('opens a draft with the template, labels, reviewers and a status, and repeats none of it', async () => {
  const { state, opened, config, env } = await scene({
    draft: true,
    labels: ['bot'],
    reviewers: ['owner', 'ann', 'acme/web'],
  });
  expect(hub.pulls).toMatchObject([
    {
      draft: true,
      labels: [{ name: 'bot' }],
      asked: ['ann', 'team web'],
      body: expect.stringMatching(/Report[^]*-->\n\n## Checklist$/),
    },
  ]);
  expect(opened.notes).toEqual([expect.stringContaining('owner was not asked')]);
  expect(hub.statuses[state.delivered]).toMatchObject([{ context: 'storyrun/gates', state: 'success' }]);
  const writes = hub.writes().length;
  expect([(await publishPullRequest(state, { config, env, pace })).action, hub.writes().length]).toEqual([
    'unchanged',
    writes,
  ]);
});

it("reads every page of the reviews, takes only writers' words, and answers in the thread once", async () => {
  const { read } = await scene();
  const [root] = hub.review(1, 'stranger', 'CHANGES_REQUESTED', 'EVIL', [{ body: 'EVIL' }]);
  hub.review(1, 'reviewer', 'DISMISSED', 'Dismissed', [{ body: 'Dismissed' }]);
  hub.review(1, 'owner', 'PENDING', '/storyrun Unsent', [{ body: '/storyrun Unsent' }]);
  hub.review(1, 'reviewer', 'COMMENTED', '', [{ body: '/storyrun Not that, but trim it', in_reply_to_id: root.id }]);
  hub.review(1, 'reviewer', 'CHANGES_REQUESTED', '', [{ body: 'Outdated', line: undefined, original_line: 7 }]);
  for (const login of ['stranger', 'gone', 'stranger', 'owner']) hub.comment(1, login, `/storyrun From ${login}`);
  const points = await (await read()).openPoints();
  expect(points.map(({ text }) => text).sort()).toEqual([
    'owner asks: From owner',
    'reviewer asks at `src/slug.js:2`: Not that, but trim it',
    'reviewer asks at `src/slug.js:7`: Outdated',
  ]);
  expect(JSON.stringify(points)).not.toContain('EVIL');

  const replies = points.map(({ source }) => ({ ...source, text: 'Done.' }));
  hub.lineComments[1] = hub.lineComments[1].filter(({ body }) => body !== 'Outdated');
  hub.faults.push({ on: `POST /pulls/1/comments/${root.id}/replies`, after: true, answer: 'drop' });
  await expect((await read()).say(...replies)).rejects.toThrow('did not answer');
  await (await read()).say(...replies);
  const answers = (lists) => lists[1].filter(({ body }) => body.startsWith('Done.'));
  expect([answers(hub.lineComments), answers(hub.comments).length]).toMatchObject([[{ in_reply_to_id: root.id }], 2]);
  expect(await (await read()).openPoints()).toEqual([]);
});

it("takes the end of a job's log from another host, which gets no token", async () => {
  const { state, repo, read, config, base } = await scene();
  const tokens = [];
  const store = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    const lines = [...Array(2000).fill('noise'), '\x1b[31mnot ok 3\x1b[0m', '##[error]Exit 1', 'Cleaning up'];
    response.end(lines.map((line) => `2030-01-01T00:00:00.0000000Z ${line}\n`).join(''));
  });
  await once(store.listen(0, '127.0.0.1'), 'listening');
  const job = (name, conclusion = 'failure') =>
    hub.check(state.delivered, name, conclusion, { slug: 'github-actions' });
  for (const name of ['skipped', 'cancelled']) job(name, name);
  for (const name of ['expired', 'audit']) job(name);
  hub.check(base, 'audit', 'failure');
  hub.logs[job('test')] = `http://127.0.0.1:${store.address().port}/log`;
  const view = { repository: repo, bases: new Map([['main', base]]), config };
  const points = await pointsOfChecks(
    view as never,
    { base: 'main' } as never,
    { commit: state.delivered },
    await read(),
  );
  store.close().closeAllConnections();
  expect(points.map(({ source }) => [source.name, source.details])).toEqual([
    ['expired', 'expired is failure'],
    ['test', expect.stringMatching(/^(noise\n){900,1000}not ok 3\n##\[error\]Exit 1$/)],
  ]);
  expect([tokens, hub.comments[1].length]).toEqual([[undefined], 1]);
});

it('spends nothing of the hourly limit at rest, and sees a comment that opens a new page', async () => {
  hub.pageSize = 100;
  const { poll, read } = await scene();
  for (let count = 0; count < 100; count++) hub.comment(1, 'stranger', 'Chat');
  await poll();
  await poll();
  const [counted, asked] = [hub.counted, hub.requests.length];
  await poll();
  await read();
  expect([hub.counted - counted, hub.requests.length > asked + 3]).toEqual([0, true]);

  hub.comment(1, 'reviewer', '/storyrun More');
  expect(await poll()).toMatchObject({
    done: ['at-limit'],
    follow: { note: expect.stringContaining('max_pull_request_rounds is 0') },
  });
  await poll();
  expect(hub.comments[1]).toHaveLength(102);
});

it.each([
  [
    'the hourly limit',
    {
      answer: 403,
      headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + 3000) },
    },
  ],
  [
    'a secondary limit',
    { answer: 403, headers: { 'retry-after': '3000' }, message: 'You have exceeded a secondary rate limit' },
  ],
])('asks nothing more until the end of %s, however often it is woken', async (_, fault) => {
  const { poll } = await scene();
  hub.faults.push({ on: 'GET /issues/1/comments', ...fault });
  expect(await poll()).toMatchObject({ done: ['held-up'], problem: expect.stringContaining('403') });
  const asked = hub.requests.length;
  expect([(await poll()).waitMs > 2_000_000, hub.requests.length]).toEqual([true, asked]);
});

it('slows down for a revoked token, and goes on with a new one', async () => {
  const { poll, state, opened, env, config } = await scene();
  hub.token = 'new-token';
  expect(await poll()).toMatchObject({
    waitMs: 600_000,
    problem: expect.stringMatching(/401.*GH_TOKEN.*pr a --follow/),
  });
  await startFollowing(state, opened, { env: { ...env, GH_TOKEN: 'new-token' }, config });
  expect(await poll()).toMatchObject({ waitMs: 60_000, problem: null, done: ['nothing'] });
});

it('pushes neither a deleted branch nor unproven commits, and moves no branch that is checked out', async () => {
  const { poll, state, git, commit, bare } = await scene();
  const theirs = commit('theirs', 'story/a', { b: 'B' });
  git('push', '--quiet', 'origin', 'theirs:story/a');
  git('switch', '--quiet', 'story/a');
  expect([(await poll()).follow.note, git('rev-parse', 'HEAD')]).toEqual([
    expect.stringContaining('checked out'),
    state.delivered,
  ]);
  git('switch', '--quiet', 'main');
  hub.comment(1, 'stranger', 'Chat');
  expect([(await poll()).done, git('rev-parse', 'story/a')]).toEqual([['at-limit'], theirs]);

  commit('story/a', 'story/a', { c: 'Not finished' });
  expect([(await poll()).follow.note, hub.tipOf('story/a')]).toEqual([expect.stringContaining('not pushed'), theirs]);
  git('--git-dir', bare, 'branch', '-D', 'story/a');
  expect([(await poll()).follow.note, hub.tipOf('story/a')]).toEqual([
    expect.stringContaining('is gone from origin'),
    '',
  ]);
});

it('ends when it is closed, and retargets only what storyrun has stacked on it', async () => {
  const { poll } = await scene();
  for (const head of ['acme:story/b', 'acme:mine']) hub.addPull({ head, base: 'story/a' });
  hub.pulls[0].state = 'closed';
  expect(await poll()).toMatchObject({ done: ['closed'], follow: { status: 'closed' } });
  expect([hub.pulls.map(({ base }) => base.ref), (await poll()).waitMs]).toEqual([['main', 'main', 'story/a'], null]);
});

it('knows who labelled an issue, and whether it was edited or renamed since', async () => {
  const { issues } = (await scene()).repo;
  const on = (day) => `2030-01-0${day}T00:00:00Z`;
  const labelled = (login, name, day) =>
    hub.event(1, 'labeled-issue-event', login, { event: 'labeled', label: { name, color: '' }, created_at: on(day) });
  const issue = hub.add({ lastEditedAt: on(2) });
  labelled('stranger', 'agent', 1);
  labelled('reviewer', 'Agent', 3);
  labelled('owner', 'bug', 4);
  expect(await issues.labelling(1, 'agent')).toMatchObject({ by: 'reviewer', mayBeEditedSince: false });
  issue.lastEditedAt = on(3);
  expect((await issues.labelling(1, 'agent')).mayBeEditedSince).toBe(true);
  hub.event(1, 'renamed-issue-event', 'stranger', { event: 'renamed', created_at: on(5) });
  expect([(await issues.labelling(1, 'bug')).mayBeEditedSince, await issues.labelling(1, 'other')]).toEqual([
    true,
    undefined,
  ]);
  await issues.close(issue.url);
  expect(issue.state).toBe('closed');
});

it.each([
  ['https://u:p@git.example.com:3000/git/a.b/shop.git', 'https://git.example.com:3000/git', 'a.b/shop'],
  ['http://127.0.0.1:3000/acme/shop/', 'http://127.0.0.1:3000', 'acme/shop'],
  ['ssh://git@git.example.com:2222/acme/shop.git', 'https://git.example.com', 'acme/shop'],
  ['/srv/git/shop.git', undefined, undefined],
])('finds the server in the remote %s', (remote, url, name) => {
  expect([parseRemoteAddress(remote)?.url, parseRemoteAddress(remote)?.repository]).toEqual([url, name]);
});

it("would notice what GitHub's description does not allow", () => {
  const faults = (route, body?, answer?) =>
    faultsOf(
      { method: route.split(' ')[0], url: new URL(`http://x/repos/a/b${route.split(' ')[1]}`), body },
      answer,
    ).join();
  expect(faults('GET /pulls?state=open', undefined, [200, []])).toBe('');
  expect(faults('GET /pulls?state=merged&limit=5')).toMatch(/allowed values.*no parameter limit/);
  expect(faults('POST /pulls', { head: 'a', wip: true })).toMatch(/'base'.*no field wip/);
  expect(faults('GET /pulls/1', undefined, [200, { number: 1 }])).toContain('required property');
  expect(faults('GET /pulls/1/votes')).toContain('is not in the API');
});
