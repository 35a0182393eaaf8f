import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyRun } from '../copies.js';
import { cpuSeconds, figure, s } from '../measure.js';
import { storyIds, writeAll } from '../scene.js';

const COUNT = Number(process.env.BENCH_FOLLOWED ?? 200);
const HOURLY_LIMIT = 5000;
const POLLS_AN_HOUR = 60;
const DAY_MS = 86_400_000;

/** A poll a second stands for the default of one a minute, so 60 polls are an hour. */
export async function followed(scene) {
  const hub = await (await import('../../test/support/github.js')).fakeGitHub();
  hub.pageSize = 100;
  const config = { github: { repository: 'acme/shop', api_url: hub.url }, forge: { poll_seconds: 1 } };
  const project = scene.project({ config, env: { GH_TOKEN: hub.token } });
  project.git('clone', '--quiet', '--bare', '.', join(project.bench, 'remote.git'));
  project.git('remote', 'add', 'origin', join(project.bench, 'remote.git'));
  await project.cli('run', 'story-001');
  const { delivered, where } = project.state('story-001');
  hub.tipOf = () => delivered;
  await project.cli('pr', 'story-001', '--follow');
  scene.cli('down');

  const [ids, yesterday] = [storyIds(COUNT), Date.now() - DAY_MS];
  const following = JSON.parse(readFileSync(join(where.dir, 'following.json'), 'utf8'));
  for (const [at, id] of ids.entries()) {
    const state = at === 0 ? project.state(id) : copyRun(project, 'story-001', id);
    // Each has a commit of its own, or they would share the answers about checks.
    const tip =
      at === 0 ? delivered : project.git('commit-tree', '-p', `${delivered}^`, '-m', id, `${delivered}^{tree}`).trim();
    const pull = hub.pulls[at] ?? hub.addPull({ head: `acme:story/${id}`, base: 'main' });
    hub.comment(pull.number, 'stranger', 'Nice.');
    hub.review(pull.number, 'reviewer', 'APPROVED', 'Fine.');
    pull.updated_at = new Date(yesterday).toISOString();
    writeAll(join(dirname(where.dir), id), {
      'state.json': JSON.stringify({ ...state, delivered: tip, updatedAt: yesterday }),
      'following.json': JSON.stringify({ ...following, number: pull.number, at: yesterday }),
      'follow-progress.json': JSON.stringify({ format: 1, said: [], published: tip }),
    });
    if (at > 0) project.git('branch', `story/${id}`, tip);
  }
  project.git('push', '--quiet', '--all', 'origin');

  // Each poll reads the list of pull requests, and one page more if the last is full.
  const polls = () => hub.requests.filter((route) => route === 'GET /pulls').length / (Math.floor(COUNT / 100) + 1);
  async function anHour(engine) {
    const gauges = () => [
      polls(),
      hub.counted,
      hub.requests.length,
      cpuSeconds(engine.worker_pid) + cpuSeconds(engine.server_pid),
    ];
    const before = gauges();
    while (polls() < before[0] + POLLS_AN_HOUR) await sleep(50);
    const [, counted, sent, cpu] = gauges().map((value, at) => value - before[at]);
    return { counted, sent, cpu };
  }
  const [turns, writes, engine] = [project.log('prompts').length, hub.writes().length, scene.up()];
  const [first, next] = [await anHour(engine), await anHour(engine)];
  hub.stop();
  const read = new Set(hub.requests.filter((route) => route.endsWith('/reviews'))).size;
  return [
    figure(
      `${COUNT} followed pull requests`,
      project.log('prompts').length - turns,
      0,
      'turns',
      `and ${hub.writes().length - writes} writes`,
    ),
    figure('Never read', COUNT - read, 0, 'pull requests', 'in two hours'),
    figure(
      'Requests in the first hour',
      first.sent,
      HOURLY_LIMIT,
      'requests',
      `${first.counted} count, and the rest get 304`,
    ),
    figure(
      'Requests in the next',
      next.sent,
      HOURLY_LIMIT,
      'requests',
      `${next.counted} count; ${s(next.cpu)} of the engine's CPU`,
    ),
  ];
}
