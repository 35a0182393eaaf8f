import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openBriefs, writeTo, readFrom } from '../../../src/backlog/outbox/store.js';
import { noteRepeat, readClosures } from '../../../src/backlog/sweep.js';
import { repositoryOf, tokenFor } from '../../../src/forge/github/access.js';
import { openRepository } from '../../../src/forge/forges.js';
import { fakeGitHub } from '../../support/github.js';
import { startProxy } from '../../support/outer-proxy.js';
import { scene } from './scene.js';

let hub;
beforeEach(async () => (hub = await fakeGitHub()));
afterEach(() => hub.stop());

const onGitHub = (GH_TOKEN = 'dummy-token') =>
  scene(
    { tracker: 'github', github: { repository: 'acme/shop', api_url: hub.url }, sync_timeout_seconds: 600 },
    { GH_TOKEN },
  );

describe('the GitHub tracker', () => {
  it('makes one labelled issue, in which an agent mentions nobody', async () => {
    const { queue, poke, sync, shown } = onGitHub();
    const key = await queue('Ask @octocat about #12', 'See @acme/team and #13. <!-- hidden -->');
    await poke();
    await sync();
    const [{ title, body, labels, html_url }] = hub.issues;
    expect(hub.writes()).toEqual(['POST /issues']);
    expect(await shown(key)).toMatchObject({ status: 'filed', reference: html_url });
    expect(labels.map(({ name }) => name)).toEqual([
      'storyrun',
      'category: correctness',
      'severity: 2',
      'confidence: high',
      'column: Ready',
    ]);
    expect(title).not.toMatch(/@\w|#\d/);
    expect(body).toMatch(/^See `@acme\/team` and `#13`\. \\<!-- hidden/);
  });

  it("asks through the shell's proxy, and keeps the brief when that refuses", async () => {
    const proxy = await startProxy();
    const { queue, sync, shown } = scene(
      { tracker: 'github', github: { repository: 'acme/shop', api_url: 'https://github.invalid/api/v3' } },
      { GH_ENTERPRISE_TOKEN: 'dummy-token', HTTPS_PROXY: proxy.address },
    );
    const key = await queue('One');
    await sync();
    proxy.close();
    expect(proxy.asked[0].host).toBe('github.invalid:443');
    expect(await shown(key)).toMatchObject({
      status: 'pending',
      problem: expect.stringContaining('proxy answered 403'),
    });
  });

  it.each(['drop', 502])('finds the issue on a later page after a write that ended in %s', async (answer) => {
    const { queue, poke, sync, shown } = onGitHub();
    for (const pull_request of [undefined, {}, undefined, undefined]) hub.add({ pull_request });
    hub.faults.push({ on: 'POST /issues', after: true, answer });
    const key = await queue('One');
    await poke();
    expect((await shown(key)).status).toBe('pending');
    await sync();
    expect(await shown(key)).toMatchObject({ status: 'filed', reference: hub.issues[4].html_url });
    expect(hub.writes()).toHaveLength(1);
  });

  it('writes again only once a lost write can no longer land', async () => {
    const { outbox, queue, poke, sync, shown } = onGitHub();
    hub.faults.push({ on: 'POST /issues', answer: 'drop' });
    const key = await queue('One');
    await poke();
    await sync();
    expect(hub.writes()).toHaveLength(1);
    const delivery = await readFrom(outbox, 'queue', key);
    await writeTo(outbox, 'queue', key, { ...delivery, sent: { ...delivery.sent, at: Date.now() - 600_000 } });
    await sync();
    expect([(await shown(key)).status, hub.issues.length]).toEqual(['filed', 1]);
  });

  it('shows an issue whose labels were dropped as halfway, and completes it later', async () => {
    const { queue, poke, sync, shown } = onGitHub();
    hub.mayLabel = false;
    const key = await queue('One');
    await poke();
    expect(await shown(key)).toMatchObject({ status: 'stuck', halfway: true, reference: hub.issues[0].html_url });
    hub.mayLabel = true;
    await sync();
    expect(await shown(key)).toMatchObject({ status: 'filed', halfway: false });
    expect(hub.issues.map(({ labels }) => labels.length)).toEqual([5]);
  });

  it.each([
    [429, { 'retry-after': '900' }, 900],
    [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + 3600) }, 3000],
    [403, {}, 60],
  ])('leaves GitHub alone after a %s with %j, even at `sync`', async (answer, headers, seconds) => {
    const { queue, poke, sync, shown } = onGitHub();
    hub.faults.push({ on: 'POST /issues', answer, headers, message: 'You have exceeded a secondary rate limit' });
    const keys = [await queue('One'), await queue('Two')];
    const before = Date.now();
    await poke();
    const asked = hub.requests.length;
    await sync();
    expect([hub.requests.length, hub.writes().length]).toEqual([asked, 1]);
    for (const key of keys)
      expect(Date.parse((await shown(key)).next_try_at)).toBeGreaterThanOrEqual(before + seconds * 1000);
  });

  it('retries a read, follows a renamed repository, and is not held up by one refused brief', async () => {
    const { queue, poke, shown } = onGitHub();
    hub.faults.push(
      { on: 'GET /issues', answer: 500 },
      { on: 'GET /issues', answer: 'drop' },
      { on: 'POST /issues', answer: 422, message: 'Validation Failed' },
      { on: 'POST /issues', answer: 301, headers: { location: '/repos/acme/shop/issues' } },
    );
    const [one, two] = [await queue('One'), await queue('Two')];
    expect(await poke()).toBeNull();
    expect(await shown(one)).toMatchObject({ status: 'stuck', problem: 'GitHub answered 422: Validation Failed.' });
    expect((await shown(two)).status).toBe('filed');
  });

  it('stops at a bad token, and says what to do', async () => {
    const { queue, poke, shown } = onGitHub('stale');
    const keys = [await queue('One'), await queue('Two')];
    await poke();
    expect(hub.requests).toHaveLength(1);
    for (const key of keys)
      expect(await shown(key)).toMatchObject({ status: 'stuck', problem: expect.stringContaining('GH_TOKEN') });
  });

  it('takes up an open issue that another machine made', async () => {
    for (const { queue, poke, shown } of [onGitHub(), onGitHub()]) {
      const key = await queue('One');
      await poke();
      expect((await shown(key)).status).toBe('filed');
    }
    expect(hub.issues).toHaveLength(1);
  });

  it('learns what is closed, deleted and reopened, and files a defect that was seen after its issue closed', async () => {
    const { outbox, brief, queue, poke } = onGitHub();
    const [a, b, c] = [await queue('A'), await queue('B'), await queue('C')];
    const open = async () => (await openBriefs(outbox)).map(({ key }) => key).sort();
    await poke();
    Object.assign(hub.issues[0], { state: 'closed', closed_at: '2020-01-01T00:00:00Z' });
    hub.issues[1].deleted = true;
    await noteRepeat(outbox, a, brief('A'));
    await noteRepeat(outbox, c, brief('C'));
    expect(await open()).toEqual([a, b, c]);
    expect(await poke()).toBeNull();
    expect([await open(), hub.issues.length]).toEqual([[`${a}-2`, c], 4]);
    hub.issues[0].state = 'open';
    await poke();
    expect(await open()).toContain(a);
  });

  it('learns what is closed with nothing to deliver', async () => {
    const { outbox, settings, env, queue, poke, shown } = onGitHub();
    const [filed, pending] = [await queue('One'), await poke().then(() => queue('Two'))];
    hub.issues[0].state = 'closed';
    await readClosures(outbox, { settings, env });
    expect([(await shown(filed)).status, (await shown(pending)).status]).toEqual(['closed', 'pending']);
  });

  it('reads an issue for planning', async () => {
    const { settings, env } = onGitHub();
    hub.add({ title: 'Add search' });
    hub.add({ pull_request: {} });
    const { issues } = await openRepository({ settings, env });
    expect(await issues.read(1)).toMatchObject({ title: 'Add search', body: '' });
    await expect(issues.read(2)).rejects.toThrow('is a pull request');
    await expect(issues.read(3)).rejects.toThrow('has no issue 3');
  });

  it("finds the repository by the remote, and the token by gh's login", async () => {
    const { root, settings } = scene({ tracker: 'github' });
    const git = (...args) => execFileSync('git', args, { cwd: root });
    const withRemote = (url) => git('config', 'remote.origin.url', url) && repositoryOf(settings);
    git('init', '--quiet');
    for (const url of [
      'git@github.com:acme/shop.git',
      'https://u:p@github.com/acme/shop',
      'ssh://git@ssh.github.com:443/acme/shop.git',
    ])
      expect(await withRemote(url)).toBe('acme/shop');
    await expect(withRemote('git@example.com:acme/shop.git')).rejects.toThrow('forge.repository');
    await expect(openRepository({ settings, env: {} })).rejects.toThrow('forge.repository');
    writeFileSync(join(root, 'gh'), '#!/bin/sh\necho "for-$4"\n', { mode: 0o755 });
    expect(await tokenFor(settings, { PATH: root })).toBe('for-github.com');
  });

  it.each([
    ['https://api.github.com', { GH_ENTERPRISE_TOKEN: 'own' }, 'public'],
    ['https://api.acme.ghe.com', {}, 'public'],
    ['https://git.example.com/api/v3', { GH_ENTERPRISE_TOKEN: 'own' }, 'own'],
    ['https://git.example.com/api/v3', {}, 'for-git.example.com'],
    ['https://api.github.com.example.com', {}, 'for-github.com.example.com'],
    ['https://git.example.com/api/v3', { GITHUB_API_URL: 'https://api.github.com' }, 'for-git.example.com'],
    ['https://git.example.com/api/v3', { GITHUB_API_URL: 'https://git.example.com/api/v3' }, 'public'],
  ])('chooses the token for %s, given %j', async (api_url, more, token) => {
    const { root, settings } = scene({ tracker: 'github', github: { api_url } });
    writeFileSync(join(root, 'gh'), '#!/bin/sh\necho "${GH_TOKEN:-${GITHUB_TOKEN:-for-$4}}"\n', { mode: 0o755 });
    expect(await tokenFor(settings, { PATH: root, GH_TOKEN: 'public', GITHUB_TOKEN: 'public', ...more })).toBe(token);
  });
});
