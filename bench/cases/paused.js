import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyRun } from '../copies.js';
import { cpuSeconds, figure, residentMb, s } from '../measure.js';
import { storyIds, writeAll } from '../scene.js';

const COUNT = Number(process.env.BENCH_PAUSED ?? 1000);
const SETTLE_MS = 30_000 + 150 * COUNT;
const IDLE_MS = 30_000;
const PATIENCE_MS = 600_000;

const outUntil = (time) => `echo '{"resets_at": "${new Date(time).toISOString()}"}'; exit 75`;
const current = ({ where }) => JSON.parse(readFileSync(join(where.dir, 'state.json'), 'utf8'));

/** At the reset the account is out again, so that waking does not set 1,000 stories to work on this machine. */
export async function paused(scene) {
  const project = scene.project({ config: { max_parallel_stories: COUNT } });
  const reset = Date.now() + SETTLE_MS + IDLE_MS;
  writeAll(project.bench, { 'implementer.sh': outUntil(reset) });
  await project.cli('run', 'story-001', '--no-wait').catch((error) => error.code === 3 || Promise.reject(error));
  writeAll(project.bench, { 'implementer.sh': outUntil(reset + 24 * 3600_000) });

  // A worker that starts gives each run on file its workflow.
  scene.cli('down');
  const copies = storyIds(COUNT - 1, 2).map((id) => copyRun(project, 'story-001', id, { whole: true }));
  const runs = [project.state('story-001'), ...copies];
  const engine = scene.up();
  const total = (gauge) => gauge(engine.server_pid) + gauge(engine.worker_pid);
  await sleep(reset - IDLE_MS - 1000 - Date.now());
  const before = total(cpuSeconds);
  await sleep(IDLE_MS);
  const busy = (100 * (total(cpuSeconds) - before)) / (IDLE_MS / 1000);
  const [server, worker] = [engine.server_pid, engine.worker_pid].map((pid) => Math.round(residentMb(pid)));

  let asleep = runs;
  while (asleep.length > 0 && Date.now() < reset + PATIENCE_MS) {
    await sleep(1000);
    asleep = asleep.filter((run) => current(run).hold?.until === run.hold.until);
  }
  const woke = `${COUNT - asleep.length} woke within ${s((Date.now() - reset) / 1000)} of the reset`;
  return [
    figure(`${COUNT} paused stories`, server + worker, 700, 'MB', `the server ${server} MB, the worker ${worker} MB`),
    figure('Their CPU', busy, 2, '% of a core', `the server and the worker, over ${s(IDLE_MS / 1000)}`),
    figure('Left asleep', asleep.length, 0, 'stories', woke),
  ];
}
