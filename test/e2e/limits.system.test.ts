import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kill } from '../support/crash.js';
import { ONE_AT_A_TIME, isAlive, noCapacity, until, useHome } from '../support/project.js';

const home = useHome();
const FAR_ENOUGH = { blocked: 'Far enough.' };
const run = async (project, id = 'story-001') => (await project.cli('run', id, '--no-wait', '--json')).json;

// Stands in for both programs that keep a machine awake, and runs the command that they would: the last argument.
const bin = join(home.folder, 'bin');
const requests = join(home.folder, 'awake');
mkdirSync(bin);
for (const name of ['systemd-inhibit', 'caffeinate']) {
  const script = `#!/bin/sh\necho "$$ $*" >> '${requests}'\nfor last; do :; done\nexec "$last"\n`;
  writeFileSync(join(bin, name), script, { mode: 0o755 });
}
home.env.PATH = `${bin}:${home.env.PATH}`;
const holders = () => (existsSync(requests) ? readFileSync(requests, 'utf8').trim().split('\n') : []);
const isKeptAwake = () => holders().some((line) => isAlive(parseInt(line)));

it('pauses the others on an account without a call, and wakes them once one has found capacity', async () => {
  const turns = { 'story-001/implementer': [noCapacity(86_400)], tester: FAR_ENOUGH };
  const project = home.project({ stories: { 'story-002': {} }, turns });
  const first = await run(project);
  expect(first).toMatchObject({ status: 'paused', reason: { code: 'capacity' } });
  expect(await run(project, 'story-002')).toMatchObject({ reason: first.reason, resumes_at: first.resumes_at });
  expect(project.calls()).toHaveLength(1);

  // The machine was kept awake for the work, and may sleep through a pause this long.
  expect(holders()[0]).toMatch(/ (--what=idle:sleep .*|-i) cat$/);
  await until('the machine to be let sleep', () => !isKeptAwake());

  await project.cli('resume', 'story-001');
  const { json } = await project.cli('wait', 'story-002', '--json');
  expect(json).toMatchObject({ attempt: 1, reason: { code: 'blocked' } });
  expect(project.calls('implementer').map(({ id }) => id)).toEqual(['story-001', 'story-001', 'story-002']);
});

it('probes soon when a limit outlasts its reset, and with auto_resume off waits for a person', async () => {
  const project = home.project({
    turns: { implementer: [noCapacity(-5), noCapacity(1), FAR_ENOUGH] },
    config: { throttle_seconds: 1200, probe_seconds: 3600 },
  });
  const waitMs = Date.parse((await run(project)).resumes_at) - project.calls()[0].at;
  expect(waitMs).toBeGreaterThanOrEqual(1200_000);
  expect(waitMs).toBeLessThan(1500_000);
  expect(isKeptAwake()).toBe(true);

  project.configure({ auto_resume: false });
  expect(await run(project)).toMatchObject({ status: 'paused', reason: { code: 'capacity' }, resumes_at: null });
  expect(project.calls()).toHaveLength(2);
  expect(await run(project)).toMatchObject({ attempt: 1, reason: { code: 'blocked' } });
});

it('hands each turn what is left, renews no cap at a pause or a crash, and ends a turn at the time cap', async () => {
  const shell = 'echo "$STORYRUN_MAX_COST_USD"';
  const project = home.project({
    files: ONE_AT_A_TIME,
    config: { max_run_cost_usd: 1, max_turn_cost_usd: 0.75 },
    turns: {
      implementer: [{ ...noCapacity(1), cost: 0.25, shell }, { shell }],
      tester: { shell, cost: 0.5, waitFor: 'crashed' },
      documenter: { waitFor: 'never' },
    },
  });
  await project.cli('run', 'story-001', '--detach');
  await project.called('tester');
  const asked = holders().filter((line) => isAlive(parseInt(line)));
  expect(asked).toHaveLength(1);
  await kill(home, 'worker');
  await until("the dead worker's request to end", () => !isAlive(parseInt(asked[0])));
  project.release('crashed');
  const { json } = await project.cli('wait', 'story-001', '--json');
  expect(json).toMatchObject({ cost_usd: 1, reason: { code: 'max_run_cost_usd' } });
  expect(project.calls().map((call) => Number(call.shell[0].stdout))).toEqual([0.75, 0.5, 0.5]);

  project.configure({ max_run_seconds: 3 });
  expect(await run(project)).toMatchObject({ cost_complete: false, reason: { code: 'max_run_seconds' } });
  expect(project.state().turns.at(-1)).toMatchObject({ stage: 'documenter', ending: 'failed' });
  expect(project.state().used.reruns).toEqual({});
  expect(project.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});
