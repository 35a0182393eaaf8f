// Each scene mostly waits, for a silence or for a retry, so they run side by side. `npm run check:pool` is the long night.
import { chmodSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { poolKey, repositoryOf } from '../../../src/core/pool/names.js';
import { spec } from '../../build/samples.js';
import { SHORT, Scene, until, writeAll } from '../../pool/scene.js';
import { isAlive } from '../../support/project.js';

const address = process.env.STORYRUN_TEST_ADDRESS;
const scenes: Scene[] = [];
let connection, workflows;
beforeAll(async () => {
  connection = await Connection.connect({ address });
  workflows = new Client({ connection }).workflow;
});
afterAll(() => Promise.all([connection.close(), ...scenes.map((scene) => scene.remove())]), 60_000);

function sceneOf(needs, config = {}) {
  scenes.push(new Scene(address, needs, { ...SHORT, ...config }));
  return scenes.at(-1);
}

const turnsOf = (scene, id) =>
  scene.calls(id).map(({ stage, machine, ended }) => `${stage} ${machine}${ended ? '' : ' cut'}`);

test.concurrent('another worker finishes for one that is gone, which delivers nothing when it returns', async () => {
  const scene = sceneOf({ 1: [], 2: [1] }, { history: 'local' });
  scene.script({ 'story-001/verifier': [{ waitFor: 'never' }] });
  const north = await scene.machine('north').serve({ slots: 1, takeover_seconds: 4 });
  const running = scene.machine('desk').start('run', '--pool', '--all', '--json');
  const first = await scene.called('story-001', 'verifier');
  await north.kill(north.parts());
  await scene.machine('south').serve({});
  const { exitCode, json, stderr } = await running.done;
  const completed = { status: 'completed', host: 'south', cost_usd: 0.5 };
  expect({ exitCode, json }).toMatchObject({ exitCode: 0, json: [completed, completed] });
  expect(stderr).toContain('story-002: It waits for story-001.');
  expect(stderr).toContain('story-001: south takes over from north');

  expect(isAlive(first.pid)).toBe(true);
  await north.serve({ takeover_seconds: 4 });
  await until("the old host's turn to be stopped", () => !isAlive(first.pid));

  // The morning after, with no key and no engine.
  const guest = scene.machine('guest', '');
  const [report, diff, logs] = await Promise.all(
    ['report', 'diff', 'logs'].map((name) => guest.cli(name, 'story-001')),
  );
  expect(report.stdout).toContain('Part 1 is written.');
  expect(diff.stdout).toContain('+export const part = () => 1;');
  expect(logs.stdout).toMatch(/Taken by north[^]*south takes over from north[^]*Completed/);
  expect((await north.cli('run', 'story-001')).stderr).toContain('story-001 has completed in the pool');

  for (const { id, commit } of json) expect(scene.pushesOf(id)).toEqual([commit]);
  expect(scene.onRemote('ls-tree', '--name-only', 'story/story-002:src')).toMatch(/part1\.js\npart2\.js/);
  expect(turnsOf(scene, 'story-001')).toEqual(['implementer north', 'verifier north cut', 'verifier south']);
  expect(scene.git('branch', '--all', '--list', '*story/*')).toBe('');
});

test.concurrent('a run whose worker is gone ends only by force, and keeps its last checkpoint', async () => {
  const scene = sceneOf({ 1: [] });
  scene.script({ 'story-001/verifier': [{ waitFor: 'never' }] });
  const [north, desk] = [await scene.machine('north').serve({}), scene.machine('desk')];
  await desk.cli('run', '--pool', 'story-001', '--detach');
  await scene.called('story-001', 'verifier');
  await north.die();

  const asked = await desk.cli('cancel', 'story-001', '--json');
  expect(asked.json.status).toBe('running');
  expect(asked.stderr).toContain('`storyrun cancel story-001 --force` ends the run');

  const forced = await desk.cli('cancel', 'story-001', '--force', '--json');
  expect(forced).toMatchObject({ exitCode: 0, json: { status: 'cancelled' } });
  expect(forced.json.reason.message).toBe('It was ended without a worker.');

  await scene.machine('south').serve({ takeover_seconds: 4 });
  expect((await desk.cli('run', '--pool', 'story-001', '--json')).json.status).toBe('completed');
  expect(turnsOf(scene, 'story-001')).toEqual(['implementer north', 'verifier north cut', 'verifier south']);
});

test.concurrent(
  'runs are controlled from other machines, and outlast a restart and a remote that is down',
  async () => {
    const scene = sceneOf({ 1: [], 2: [1], 3: [] });
    const never = { waitFor: 'never' };
    scene.script({
      'story-001/implementer': [never, never, { waitFor: 'code' }],
      'story-001/verifier': [{ blocked: 'Which number?' }],
      'story-003/implementer': [never],
      planner: [{ outputs: spec('Greet') }],
    });
    const [north, desk, guest] = [scene.machine('north'), scene.machine('desk'), scene.machine('guest', '')];
    const statusAfter = async (machine, ...args) => (await machine.cli(...args, '--json')).json?.status;

    // An order that no worker answers can be taken back.
    const unserved = desk.start('run', '--pool', 'story-003');
    const order = workflows.getHandle(`${poolKey(repositoryOf(scene.remote), '')}/story-003`);
    await until('the order', async () => (await order.describe().catch(() => {}))?.historyLength > 2);
    expect(await statusAfter(guest, 'cancel', 'story-003')).toBe('cancelled');
    expect((await unserved.done).exitCode).toBe(4);

    // A run outside the pool goes by its workflow's id.
    await north.serve({ slots: 1 });
    const { workflow_id: own } = (await north.cli('run', 'story-001', '--detach', '--json')).json;
    const stopped = await scene.called('story-001', 'implementer');
    expect(await statusAfter(guest, 'pause', own, '--now')).toBe('paused');
    expect(isAlive(stopped.pid)).toBe(false);
    expect(await statusAfter(guest, 'cancel', own)).toBe('cancelled');

    const batch = desk.start('run', '--pool', 'story-002', 'story-001', '--json');
    await scene.called('story-001', 'implementer', 2);
    const { json: third } = await desk.cli('run', '--pool', 'story-003', '--detach', '--json');
    expect(third.reason.code).toBe('no_slot');
    expect(await statusAfter(guest, 'pause', 'story-003')).toBe('paused');

    // A message takes the key, and counts once. It is for the pool's run, even where a cancelled one has its id.
    const stranger = scene.machine('stranger', 'x'.repeat(32));
    expect((await stranger.cli('steer', 'story-001', 'No')).stderr).toContain("not signed with the worker's key");
    const { json } = await north.cli('steer', 'story-001', 'Keep it short', '--json');
    expect((await scene.called('story-001', 'implementer', 3)).prompt).toContain('Keep it short');
    const handle = workflows.getHandle(json.workflow_id);
    const { events } = await handle.fetchHistory();
    const { input } = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []).at(-1);
    const letter = JSON.parse(Buffer.from(input.payloads[0].data).toString());
    for (const payload of [null, 'text', { id: 1 }, letter]) await handle.signal('letter', payload);
    await order.signal('letter', letter);

    await north.kill(north.parts(['worker']));
    renameSync(scene.remote, `${scene.remote}.down`);
    scene.release('code');
    await until('a push to fail', () => batch.output.stderr.includes('cannot be fetched'));
    renameSync(`${scene.remote}.down`, scene.remote);
    const first = await batch.done;
    expect(first).toMatchObject({ exitCode: 2, json: [{ status: 'escalated' }, { status: 'queued' }] });
    expect(first.json[1].reason.message).toBe('It waits for story-001, which is escalated.');
    expect(scene.pushesOf('story-001')).toEqual([first.json[0].commit]);
    expect(turnsOf(scene, 'story-001').slice(2)).toEqual(['implementer north', 'verifier north']);
    expect(scene.checkpoint('story-001').messages).toHaveLength(1);

    // Neither a run that needs a person nor its dependant holds the one slot.
    expect(scene.calls('story-003')).toEqual([]);
    expect((await guest.cli('resume', 'story-003')).exitCode).toBe(0);
    const turn = await scene.called('story-003', 'implementer');
    expect(await statusAfter(guest, 'cancel', 'story-003')).toBe('cancelled');
    expect(isAlive(turn.pid)).toBe(false);
    expect(scene.checkpoint('story-003').messages).toEqual([]);
    expect((await desk.cli('run', 'story-002')).stderr).toContain('story-002 is queued in the pool');
    await workflows.getHandle(first.json[1].workflow_id).signal('cancel');

    // An escalated run goes on under the config that is pushed by then, and only for a holder of the key.
    expect((await guest.cli('resume', 'story-001')).stderr).toMatch(/new retries or money.*pool\.key is missing/);
    writeAll(scene.root, { '.harness/standards/numbers.md': 'Numbers are whole.\n' });
    scene.commit('Say which number');
    scene.git('push', '--quiet', 'origin', 'main');

    // A remote that refuses the branch stops the run, which delivers without another turn once that is mended.
    const hook = join(scene.remote, 'hooks/update');
    writeAll(scene.remote, { 'hooks/update': '#!/bin/sh\ncase $1 in refs/heads/*) echo Sign it >&2; exit 1; esac\n' });
    chmodSync(hook, 0o755);
    const refused = await desk.cli('run', '--pool', 'story-001', '--json');
    expect(refused.exitCode).toBe(2);
    expect(refused.json.reason.message).toMatch(/refuses the branch story\/story-001: remote: Sign it/);
    rmSync(hook);
    expect((await desk.cli('resume', 'story-001')).exitCode).toBe(0);
    const last = await guest.cli('wait', 'story-001', '--json');
    expect(last).toMatchObject({ exitCode: 0, json: { status: 'completed', commit: scene.pushesOf('story-001')[1] } });
    const prompts = scene.calls('story-001', 'verifier').map(({ prompt }) => prompt.includes('Numbers are whole.'));
    expect(prompts).toEqual([false, true]);
    expect((await guest.cli('status')).stdout).toMatch(/IN THE POOL[^]*story-002 +cancelled/);
    expect(guest.parts()).toEqual([]);

    scene.script({ 'contract-author': [never] });
    const { json: build } = await north.cli('build', 'Greet people', '--json');
    expect(build.status).toBe('waiting');
    expect(await statusAfter(desk, 'approve', build.workflow_id)).toBe('running');
  },
);
