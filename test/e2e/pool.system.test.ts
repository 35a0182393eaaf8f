// Each scene mostly waits, for a silence or for a retry, so they run side by side. `npm run check:pool` is the long night.
import { chmodSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { poolKey, queueOf, repositoryOf } from '../../src/pool/names.js';
import { sign } from '../../src/run/handle/sign.js';
import { spec } from '../build/samples.js';
import { SHORT, Scene, until, writeAll } from '../pool/scene.js';
import { isAlive } from '../support/project.js';
import { SAMPLE_CONFIG } from '../support/sample.js';

const address = process.env.STORYRUN_TEST_ADDRESS;
jest.setTimeout(600_000);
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

const workflowOf = (scene, id) => workflows.getHandle(`${poolKey(repositoryOf(scene.remote), '')}/${id}`);
const statusIn = async (handle) => (await handle.describe().catch(() => {}))?.memo.summary?.status;

/** What any client can read of the requests that the workflow's latest execution has had. */
async function requestsTo(handle) {
  const payloads = (await handle.fetchHistory()).events.flatMap(
    (event) =>
      event.workflowExecutionSignaledEventAttributes?.input?.payloads ??
      event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input.args.payloads ??
      [],
  );
  return payloads.map(({ data }) => JSON.parse(Buffer.from(data).toString()));
}

const turnsOf = (scene, id) =>
  scene.calls(id).map(({ stage, machine, ended }) => `${stage} ${machine}${ended ? '' : ' cut'}`);

test.concurrent("a takeover in the tester's turn keeps the documenter's, which had ended beside it", async () => {
  const scene = sceneOf({ 1: [] }, { ...SAMPLE_CONFIG, pipeline: 'story' });
  scene.script({ 'story-001/tester': [{ waitFor: 'never' }], 'story-001/documenter': [], 'story-001/inspector': [] });
  const north = await scene.machine('north').serve({ takeover_seconds: 4 });
  const desk = scene.machine('desk');
  const running = desk.start('run', '--pool', 'story-001', '--json');
  await scene.called('story-001', 'tester');
  await until('the checkpoint', async () =>
    (await desk.cli('logs', 'story-001')).stdout.includes('documenter finished'),
  );
  await north.kill(north.parts());
  await scene.machine('south').serve({});

  expect((await running.done).json).toMatchObject({ status: 'completed', host: 'south' });
  expect(
    turnsOf(scene, 'story-001')
      .filter((turn) => /^(tester|documenter)/.test(turn))
      .sort(),
  ).toEqual(['documenter north', 'tester north cut', 'tester south']);
  expect(scene.onRemote('show', 'story/story-001:docs/architecture.md')).toContain('drops accents');
});

test.concurrent('another worker finishes for one that is gone, which delivers nothing when it returns', async () => {
  const scene = sceneOf({ 1: [], 2: [1] }, { history: 'local' });
  scene.script({ 'story-001/verifier': [{ waitFor: 'never' }] });
  const north = await scene.machine('north').serve({ slots: 1, takeover_seconds: 4 });
  const desk = scene.machine('desk');
  const running = desk.start('run', '--pool', '--all', '--json');
  const first = await scene.called('story-001', 'verifier');
  await north.kill(north.parts());
  // A request that no worker answers is kept for the one that takes over.
  expect((await desk.cli('steer', 'story-001', 'Mind the number')).stderr).toContain('It is kept until one does.');
  await scene.machine('south').serve({});
  const { exitCode, json, stderr } = await running.done;
  const completed = { status: 'completed', host: 'south', cost_usd: 0.5 };
  expect({ exitCode, json }).toMatchObject({ exitCode: 0, json: [completed, completed] });
  expect(stderr).toContain('story-002: It waits for story-001.');
  expect(stderr).toContain('story-001: south takes over from north');

  expect(scene.calls('story-001').at(-1).prompt).toContain('Mind the number');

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
    const order = workflowOf(scene, 'story-003');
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
    expect((await stranger.cli('steer', 'story-001', 'No')).stderr).toMatch(/not signed .* the worker's key/);
    const { json } = await north.cli('steer', 'story-001', 'Keep it short', '--json');
    expect((await scene.called('story-001', 'implementer', 3)).prompt).toContain('Keep it short');
    const handle = workflows.getHandle(json.workflow_id);
    const letter = (await requestsTo(handle)).at(-1);
    expect(letter.signed.body).toContain('Keep it short');
    const forged = { private: { run: json.workflow_id, id: 'a', request: { type: 'steer', text: 'No' } } };
    for (const payload of [null, 'text', { id: 1 }, forged, letter]) await handle.signal('request', payload);
    await handle.executeUpdate('steer', { args: [letter] });
    await expect(handle.executeUpdate('steer', { args: [forged] })).rejects.toThrow();
    await order.signal('request', letter);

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
    expect((await order.describe()).status.name).toBe('CANCELLED');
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
    expect((await guest.cli('status', build.workflow_id, '--json')).json).toMatchObject({
      phase: build.phase,
      sprint: null,
    });
    expect(await statusAfter(desk, 'approve', build.workflow_id)).toBe('running');
  },
);

test.concurrent('an edited story is taken up or refused, and a completed one is reopened and refreshed', async () => {
  const scene = sceneOf({ 1: [] });
  const second = { write: { 'src/more.js': 'export const more = 1;\n' } };
  scene.script({ 'story-001/implementer': [{ waitFor: 'code' }, {}, second] });
  const [north, desk] = [await scene.machine('north').serve({}), scene.machine('desk')];
  const handle = workflowOf(scene, 'story-001');
  const push = (message) => [scene.commit(message), scene.git('push', '--quiet', 'origin', 'main')];
  await desk.cli('run', '--pool', 'story-001', '--detach');
  await scene.called('story-001', 'implementer');
  expect((await desk.cli('pause', 'story-001')).stdout).toContain('pauses when its running step ends');
  scene.story(1, [], { acceptance_criteria: ['part() gives exactly 1'] });
  push('Be exact');
  const early = await desk.cli('run', '--pool', 'story-001');
  expect(early).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('has not stopped yet') });

  // A copy of the refused request is refused too, although its time has come.
  scene.release('code');
  await until('the pause', async () => (await statusIn(handle)) === 'paused');
  const copy = handle.executeUpdate('resume', { args: [(await requestsTo(handle)).at(-1)] });
  expect(await copy.catch(({ cause }) => cause.message)).toBe('This request has been refused.');
  expect((await desk.cli('run', '--pool', 'story-001', '--json')).json.status).toBe('completed');
  expect(scene.calls('story-001', 'implementer').at(-1).prompt).toContain('gives exactly 1');

  // The worker that takes it up may have nothing of it but the checkpoint.
  await north.cli('down');
  await scene.machine('south').serve({});
  const unknown = await desk.cli('reopen', 'story-001', '--note', 'Add more', '--stage', 'verifier');
  expect(unknown).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no stage "verifier"') });
  expect((await desk.cli('reopen', 'story-001', '--note', 'Add more')).stdout).toContain('story-001 is reopened');
  const reopened = await desk.cli('wait', 'story-001', '--json');
  expect(reopened.json).toMatchObject({ status: 'completed', host: 'south', attempt: 2 });
  expect(scene.calls('story-001', 'implementer').at(-1).prompt).toContain('Add more');
  expect(scene.onRemote('show', 'story/story-001:src/more.js')).toContain('more = 1');

  const turns = scene.calls().length;
  writeAll(scene.root, { 'NEWS.md': 'Main has moved.\n' });
  push('Move on');
  const refreshed = await desk.cli('refresh', '--all', '--pool', '--json');
  expect(refreshed).toMatchObject({
    exitCode: 0,
    json: [{ status: 'completed', commit: scene.pushesOf('story-001')[2] }],
  });
  expect(scene.onRemote('show', 'story/story-001:NEWS.md')).toBe('Main has moved.');
  const needless = await desk.cli('refresh', 'story-001');
  expect(needless).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('is up to date with main') });
  expect(scene.calls()).toHaveLength(turns);

  scene.git('pull', '--quiet', '--ff-only', 'origin', 'story/story-001');
  scene.git('push', '--quiet', 'origin', 'main');
  const late = await desk.cli('reopen', 'story-001', '--note', 'Add yet more');
  expect(late).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is merged into main') });
  await until('its end', async () => (await statusIn(handle)) === 'completed');
});

test.concurrent('the pool takes a sentence, a time and limits, and shows in the digest and the dashboard', async () => {
  const scene = sceneOf({ 1: [], 2: [1], 3: [], 4: [] });
  scene.script({
    'quick-001/implementer': [
      { honest: false, write: { 'src/hi.js': 'export {};\n' }, outputs: { 'summary.md': 'Hi.\n' } },
    ],
    'quick-001/verifier': [{}],
  });
  const desk = scene.machine('desk');
  const jsonOf = async (...args) => (await desk.cli(...args, '--json')).json;

  // An order of 0.1.0 that no worker had answered.
  const [old, commit] = [workflowOf(scene, 'story-004'), scene.git('rev-parse', 'HEAD')];
  const { workflowId } = old;
  const glance = { format: 1, title: 'Add part 4', status: 'queued', reason: null, cost: { usd: 0, complete: true } };
  const taskQueue = queueOf(repositoryOf(scene.remote));
  const { firstExecutionRunId: execution } = await workflows.start('pooled', {
    workflowId,
    taskQueue,
    memo: { glance },
  });
  const story = { commit, file: '.harness/stories/story-004.yaml' };
  const wish = { type: 'run', order: { project: '', id: 'story-004', commit, baseRef: 'main', story } };
  await old.signal('letter', sign(scene.key, 'letter', { format: 1, workflowId, execution, wish }));

  const late = desk.start('run', '--pool', 'story-003', '--until', '1s', '--json');
  await until('the order', () => statusIn(workflowOf(scene, 'story-003')));
  const end = Date.now() + 1000;
  await until('its --until', () => Date.now() > end);
  await scene.machine('north').serve({});
  expect(await late.done).toMatchObject({ exitCode: 2, json: { reason: { code: 'batch_until' } } });
  expect(scene.calls('story-003')).toEqual([]);
  await until("the old order's end", async () => (await statusIn(old)) === 'completed');

  // A copy of an order lifts no pause. A later order replaces it, and has the worker take the story at its time.
  const sentence = ['run', '--pool', '-m', 'Say hi', '--pipeline', 'short'];
  const scheduled = await jsonOf(...sentence, '--at', '1h');
  expect(scheduled).toMatchObject({ id: 'quick-001', status: 'queued', reason: { code: 'scheduled' } });
  const quick = workflowOf(scene, 'quick-001');
  const [order] = await requestsTo(quick);
  await quick.signal('pause');
  await until('the pause', async () => (await statusIn(quick)) === 'paused');
  await quick.signal('request', order);
  expect((await jsonOf('steer', 'quick-001', 'Be brief')).status).toBe('paused');
  expect((await jsonOf(...sentence, '--at', '2s')).id).toBe('quick-001');

  const capped = await jsonOf('run', '--pool', 'story-001', 'story-002', '--max-cost', '0.5');
  expect(capped).toMatchObject([{ status: 'completed' }, { status: 'escalated', reason: { code: 'batch_max_cost' } }]);
  expect(await jsonOf('digest')).toMatchObject({
    ...{ cost_usd: 0.5, max_cost_usd: 0.5, needs_person: [] },
    review: [{ id: 'story-001', files_changed: 1, since_delivery: null }],
    held: [{ id: 'story-002' }],
  });
  expect((await jsonOf('run', '--pool', 'story-002')).status).toBe('completed');

  expect((await jsonOf('wait', 'quick-001')).status).toBe('completed');
  expect(scene.calls('quick-001')[0].prompt).toMatch(/Say hi[^]*Be brief/);
  expect(scene.onRemote('show', 'story/quick-001:.harness/stories/quick-001.yaml')).toContain('Say hi');
  expect(scene.git('status', '--porcelain')).toBe('');

  const ui = desk.start('ui', '--no-open');
  const link = new URL(await until('the link', () => ui.output.stdout.trim()));
  const get = async (path) => (await fetch(`${link.origin}/api/${path}${link.search}`)).json();
  const { runs, problems } = await get('overview');
  expect(problems).toEqual([]);
  expect(Object.fromEntries(runs.map(({ id, status }) => [id, status]))).toMatchObject({
    'story-003': 'escalated',
    'quick-001': 'completed',
  });
  const { workflowId: key } = workflowOf(scene, 'story-001');
  expect(await get(`runs/${key}`)).toMatchObject({
    stalled: false,
    outcome: null,
    review: { criteria: [{}] },
    report: { criteria: [{}] },
  });
  expect((await get(`runs/${key}/diff`)).files).toMatchObject([{ path: 'src/part1.js' }]);
  expect(JSON.stringify(await get(`runs/${key}/log`))).toContain('Taken by north');
  const cancelled = await fetch(
    `${link.origin}/api/runs/${workflowOf(scene, 'story-003').workflowId}/actions${link.search}`,
    {
      method: 'POST',
      headers: { origin: link.origin },
      body: JSON.stringify({ name: 'cancel' }),
    },
  );
  expect(await cancelled.json()).toEqual({ isDone: true, output: expect.stringContaining('cancelled') });
  ui.child.kill();
  expect((await ui.done).exitCode).toBe(0);
  expect(desk.parts()).toEqual([]);
});

test.concurrent('a stack is refreshed in order, and a refresh that has stopped is given up', async () => {
  const scene = sceneOf({ 1: [], 2: [1] });
  scene.script({ 'story-001/resolver': [{ blocked: 'The two contradict.' }] });
  await scene.machine('north').serve({});
  const desk = scene.machine('desk');
  const moveMain = (files) => {
    writeAll(scene.root, files);
    scene.commit('Move on');
    scene.git('push', '--quiet', 'origin', 'main');
  };
  expect((await desk.cli('run', '--pool', '--all')).exitCode).toBe(0);
  moveMain({ 'NEWS.md': 'Main has moved.\n' });
  const stack = await desk.cli('refresh', 'story-001', '--stack', '--json');
  expect(stack).toMatchObject({ exitCode: 0, json: [{ id: 'story-001' }, { id: 'story-002' }] });
  const [first, second] = stack.json.map(({ commit }) => commit);
  expect(scene.onRemote('merge-base', first, second)).toBe(first);
  expect(scene.onRemote('show', 'story/story-002:NEWS.md')).toBe('Main has moved.');

  moveMain({ 'src/part1.js': 'export const part = () => 100;\n' });
  const stopped = await desk.cli('refresh', 'story-001', '--stack');
  expect(stopped).toMatchObject({ exitCode: 2, stdout: expect.stringContaining('it waits for story-001.') });
  const aborted = await desk.cli('refresh', 'story-001', '--abort', '--json');
  expect(aborted).toMatchObject({ exitCode: 0, json: { status: 'completed', commit: first } });
  expect(scene.pushesOf('story-001').at(-1)).toBe(first);
});
