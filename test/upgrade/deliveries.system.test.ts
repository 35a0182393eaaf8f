// 0.1.0 completed a story while GitHub and the webhook were down, and was stopped before a scheduled run was due.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { fakeGitHub } from '../support/github.js';
import { SAMPLE_CONFIG } from '../support/sample.js';
import { startWebhook } from '../support/webhook.js';
import { expectSameAnswers, open } from './open.js';
import { until } from './scene.js';

let scene, answers, hub, webhook;
beforeAll(async () => {
  [hub, webhook] = await Promise.all([fakeGitHub(), startWebhook()]);
  ({ scene, answers } = await open('0.1.0-deliveries', { github: hub.url, webhook: webhook.url }));
  // The scheduled run is a new one, and the scripted agent keeps its log outside the worktree.
  const { pull_request, notify, ...config } = parse(readFileSync(join(scene.root, '.harness/config.yaml'), 'utf8'));
  scene.write({ '.harness/config.yaml': stringify({ ...config, sandbox: SAMPLE_CONFIG.sandbox }) }, scene.root);
});
afterAll(() => (hub.stop(), webhook.close()));

it('shows what is pending as the release did, and sends nothing while the engine is down', async () => {
  await expectSameAnswers(scene, answers);
  expect([hub.requests, webhook.received]).toEqual([[], []]);
});

describe('once the engine is up', () => {
  beforeAll(() => scene.exits(0, 'up'), 120_000);

  it('files the brief', async () => {
    await until('the brief', async () => (await scene.json('briefs'))[0].status === 'filed');
    expect(hub.issues).toMatchObject([{ title: 'An empty title gives an empty slug' }]);
  });

  it('pushes the branch and opens the pull request', async () => {
    const url = await until('the pull request', async () => (await scene.json('status', 'delivered')).pull_request.url);
    expect(hub.pulls).toMatchObject([{ html_url: url, head: { ref: 'story/delivered' }, base: { ref: 'main' } }]);
    expect(scene.git('--git-dir', scene.remote, 'rev-parse', 'story/delivered')).toBe(
      scene.git('rev-parse', 'story/delivered'),
    );
  });

  it('runs the story whose time has passed, and keeps the weekly schedule', async () => {
    await until('the scheduled run', () => scene.stages('scheduled').length > 0);
    expect(await scene.json('wait', 'scheduled')).toMatchObject({ status: 'completed' });
    expect(await scene.json('schedule', 'list')).toMatchObject([
      { name: 'at-1', next_at: null, past: [{ exit_code: 0 }] },
      { name: 'sync', when: 'sun at 06:00 UTC', next_at: expect.stringMatching(/T06:00/) },
    ]);
  });

  it('has sent the notice once, and paid for no turn of the completed story', async () => {
    await until('the notice', () => webhook.received.length > 0);
    expect(webhook.received).toMatchObject([{ body: { event: 'completed', data: { id: 'delivered' } } }]);
    expect(scene.stages('delivered')).toEqual([]);
  });
});
