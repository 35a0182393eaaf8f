import { renameSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import { spec } from '../build/samples.js';
import { night } from '../pool/night.js';
import { Scene, until, writeAll } from '../pool/scene.js';
import { isAlive } from '../support/project.js';

const address = process.env.STORYRUN_TEST_ADDRESS;
let scene;
afterEach(() => scene?.remove(), 60_000);

const turnsOf = (id) => scene.calls(id).map(({ stage, machine, ended }) => `${stage} ${machine}${ended ? '' : ' cut'}`);

test('two workers finish stories with a dependency while one is killed for good', async () => {
  const { faults, takenOver, stderr } = await night(address, 3, { slots: 1, config: { history: 'local' } });
  expect(faults).toEqual([]);
  expect(stderr).toContain('story-003: It waits for story-001.');
  expect(stderr).toMatch(new RegExp(`${takenOver[0]}: \\w+ takes over from \\w+`));
});

test('a host that returns after a takeover stops its jobs and delivers nothing', async () => {
  scene = new Scene(address, { 1: [] });
  scene.script({ 'story-001/verifier': [{ waitFor: 'never' }, { waitFor: 'verdict' }] });
  const north = await scene.machine('north').serve({ takeover_seconds: 4 });
  const running = scene.machine('desk').start('run', '--pool', 'story-001', '--json');
  const first = await scene.called('story-001', 'verifier');
  await scene.machine('south').serve({});
  north.signal('SIGSTOP');
  await scene.called('story-001', 'verifier', 2);

  expect(isAlive(first.pid)).toBe(true);
  north.signal('SIGCONT');
  await until("the old host's turn to be stopped", () => !isAlive(first.pid));
  scene.release('verdict');
  const { exitCode, json } = await running.done;
  expect({ exitCode, ...json }).toMatchObject({ exitCode: 0, status: 'completed', host: 'south', cost_usd: 0.75 });
  expect(scene.pushesOf('story-001')).toEqual([json.commit]);
  expect(turnsOf('story-001')).toEqual(['implementer north', 'tester north', 'verifier north cut', 'verifier south']);
  expect(scene.git('branch', '--list', 'story/*')).toBe('');
});

test('a story that is not pushed is refused with the cure, and so are bad settings', async () => {
  scene = new Scene(address, { 1: [] });
  const desk = scene.machine('desk');
  const refusal = async (machine, ...args) => {
    const { exitCode, stderr } = await machine.cli(...args);
    expect(exitCode).toBe(1);
    return stderr;
  };
  expect(await refusal(scene.machine('guest', ''), 'run', '--pool', 'story-001')).toContain('pool.key is missing');
  scene.story(2);
  expect(await refusal(desk, 'run', '--pool', 'story-001', 'story-002')).toContain('story-002.yaml is not committed');
  scene.commit('Add a story');
  expect(await refusal(desk, 'run', '--pool', 'story-001')).toContain('`git push origin main`');
  expect((await desk.cli('status', '--json')).json).toEqual([]);
  writeAll(desk.dir, { 'pool.yaml': 'repositories: []\nslot: 2\n' });
  expect(await refusal(desk, 'up')).toMatch(/pool\.yaml:2: .*slots/);
});

test('runs are controlled from other machines, and outlast a restart and a remote that is down', async () => {
  scene = new Scene(address, { 1: [], 2: [1], 3: [], 4: [] });
  scene.script({
    'story-001/tester': [{ blocked: 'Which number?' }],
    'story-003/implementer': [{ waitFor: 'never' }, { waitFor: 'code' }],
    'story-003/tester': [{ waitFor: 'never' }],
  });
  const north = await scene.machine('north').serve({ slots: 1 });
  const [desk, guest] = [scene.machine('desk'), scene.machine('guest', '')];

  // Neither a run that needs a person nor its dependant holds the one slot.
  const first = await desk.cli('run', '--pool', 'story-002', 'story-001', '--json');
  expect(first).toMatchObject({ exitCode: 2, json: [{ status: 'escalated' }, { status: 'queued' }] });
  expect(first.json[1].reason.message).toBe('It waits for story-001, which is escalated.');
  expect(scene.pushesOf('story-001')).toEqual([first.json[0].commit]);
  await desk.cli('run', '--pool', 'story-003', '--detach');
  await scene.called('story-003', 'implementer');
  expect((await desk.cli('run', '--pool', 'story-004', '--detach', '--json')).json.reason.code).toBe('no_slot');
  expect((await guest.cli('pause', 'story-004', '--json')).json.status).toBe('paused');
  expect((await guest.cli('cancel', 'story-002', '--json')).json.status).toBe('cancelled');

  // A message takes the key, and counts once.
  expect((await guest.cli('steer', 'story-003', 'No')).stderr).toContain('pool.key is missing');
  const stranger = scene.machine('stranger', 'x'.repeat(32));
  expect((await stranger.cli('steer', 'story-003', 'No')).stderr).toContain("not signed with the worker's key");
  const { json } = await desk.cli('steer', 'story-003', 'Keep it short', '--json');
  const turn = await scene.called('story-003', 'implementer', 2);
  expect(turn.prompt).toContain('Keep it short');
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  const handle = workflow.getHandle(json.workflow_id);
  const signals = (await handle.fetchHistory()).events.flatMap(
    (event) => event.workflowExecutionSignaledEventAttributes ?? [],
  );
  const letter = JSON.parse(Buffer.from(signals.at(-1).input.payloads[0].data).toString());
  for (const payload of [null, 'text', { id: 1 }, letter]) await handle.signal('letter', payload);
  await workflow.getHandle(first.json[0].workflow_id).signal('letter', letter);
  await connection.close();

  await north.kill(north.parts(['worker']));
  renameSync(scene.remote, `${scene.remote}.down`);
  scene.release('code');
  await until('a push to fail', async () =>
    (await guest.cli('status', 'story-003')).stdout.includes('cannot be fetched'),
  );
  renameSync(`${scene.remote}.down`, scene.remote);
  const tester = await scene.called('story-003', 'tester');
  expect(turnsOf('story-003')).toEqual(['implementer north cut', 'implementer north', 'tester north cut']);
  expect(scene.checkpoint('story-003').messages).toHaveLength(1);
  expect((await guest.cli('cancel', 'story-003', '--json')).json.status).toBe('cancelled');
  expect(isAlive(tester.pid)).toBe(false);

  // An escalated run goes on under the config that is pushed by then, and only for a holder of the key.
  expect((await guest.cli('resume', 'story-001')).stderr).toContain('pool.key is missing');
  writeAll(scene.root, { '.harness/standards/numbers.md': 'Numbers are whole.\n' });
  scene.commit('Say which number');
  scene.git('push', '--quiet', 'origin', 'main');
  expect((await desk.cli('resume', 'story-001')).exitCode).toBe(0);
  const last = await guest.cli('wait', 'story-001', '--json');
  expect(last).toMatchObject({ exitCode: 0, json: { status: 'completed', commit: scene.pushesOf('story-001')[1] } });
  expect(scene.calls('story-001', 'verifier')[0].prompt).toContain('Numbers are whole.');
  expect(scene.checkpoint('story-001').messages).toEqual([]);
  expect((await guest.cli('status')).stdout).toMatch(/story-004 +paused/);
  expect((await desk.cli('run', 'story-004')).stderr).toContain('story-004 is paused in the pool');
  expect(scene.calls('story-004')).toEqual([]);
  expect(guest.parts()).toEqual([]);
});

test("a run outside the pool is controlled by its workflow's id", async () => {
  scene = new Scene(address, { 1: [] });
  scene.script({ 'story-001/implementer': [{ waitFor: 'never' }, { waitFor: 'never' }] });
  const [laptop, desk, guest] = [scene.machine('laptop'), scene.machine('desk'), scene.machine('guest', '')];
  const { workflow_id: id } = (await laptop.cli('run', 'story-001', '--detach', '--json')).json;
  await scene.called('story-001', 'implementer');
  expect((await desk.cli('pause', id, '--now', '--json')).json).toMatchObject({
    status: 'paused',
    stage: 'implementer',
  });
  expect((await desk.cli('steer', id, 'Keep it short')).exitCode).toBe(0);
  expect((await guest.cli('resume', id, '--json')).json.status).toBe('running');
  expect((await scene.called('story-001', 'implementer', 2)).prompt).toContain('Keep it short');
  expect((await guest.cli('cancel', id)).stdout).toContain('story-001 is cancelled');

  scene.script({ planner: [{ outputs: spec('Greet') }], 'contract-author': [{ waitFor: 'never' }] });
  const build = (await laptop.cli('build', 'Greet people', '--json')).json;
  expect(build.status).toBe('waiting');
  expect((await guest.cli('approve', build.workflow_id)).stderr).toContain('pool.key is missing');
  expect((await desk.cli('approve', build.workflow_id, '--json')).json.status).toBe('running');
  await scene.called(build.id, 'contract-author');
});
