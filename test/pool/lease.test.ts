// Two homes and a remote, with no Temporal: each test does by hand what a claim and a step would.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StoryQueues } from '../../src/batch/queue.js';
import { Git } from '../../src/platform/git/command.js';
import { openHome } from '../../src/platform/home.js';
import { readCheckpoint, unpackRecord } from '../../src/pool/checkpoint.js';
import { fetchRun } from '../../src/pool/client/fetched.js';
import { joinPool } from '../../src/pool/membership.js';
import { poolKey, repositoryOf } from '../../src/pool/names.js';
import { beginRun, takeOver } from '../../src/pool/worker/claim.js';
import { Pool } from '../../src/pool/worker/pool.js';
import { forgetEnv, saveEnv, saveState } from '../../src/run/folder/store.js';
import { openRunWorkspace } from '../../src/run/folder/workspace.js';
import { emptyMemo } from '../../src/run/view/memo.js';
import { Scene, writeAll } from './scene.js';

const scene = new Scene('', { 1: [], 2: [], 3: [], 4: [], 6: [] });
afterAll(() => scene.remove());
const base = scene.git('rev-parse', 'HEAD');
const workflowOf = (id) => `${poolKey(repositoryOf(scene.remote), '')}/${id}`;

async function worker(name, remote = scene.remote) {
  const machine = scene.machine(name);
  writeAll(machine.dir, { 'pool.yaml': `repositories:\n  - ${remote}\n` });
  const pool = new Pool(await openHome(machine.dir));
  await joinPool(pool.home, machine.env);
  const [mirror] = await pool.load();
  const site = async (id) => {
    const workflowId = workflowOf(id);
    await mirror.fetch();
    return {
      pool,
      mirror,
      workflowId,
      host: name,
      previous: await readCheckpoint(await mirror.git(), scene.key, workflowId),
    };
  };
  return {
    site,
    pool,
    machine,
    keep: (state, before?) => pool.leaseOf(state.where.dir).keep(state, before),
    /** Claims a story, and does a turn and the candidate. */
    async work(id) {
      const at = await site(id);
      const story = { commit: base, file: `.harness/stories/${id}.yaml` };
      const plan = await mirror.planFor({ project: '', id, commit: base, baseRef: 'main', story });
      const begun = await beginRun(
        at,
        '',
        plan,
        { branch: `story/${id}`, base, baseRef: 'main', allowRed: false },
        'a',
      );
      const workspace = await openRunWorkspace(begun, plan.config, machine.env);
      await workspace.ensure(base);
      await saveEnv(begun.where.dir, machine.env);
      writeAll(begun.where.worktree, {
        'src/new.js': 'paid for\n',
        'src/leak.js': `key = ${machine.env.WORKER_SECRET}\n`,
      });
      writeAll(begun.where.dir, {
        'steps/003/kept/summary.md': 'Done.\n',
        'steps/003/turn.job/spec.json': machine.env.WORKER_SECRET,
      });
      const tree = await workspace.snapshot('turn-3');
      const state = {
        ...begun,
        revision: 3,
        tree,
        candidate: { commit: await workspace.commitTree(tree, base, 'Red') },
      };
      const mended = await workspace.withPathsFrom(tree, base, ['src/leak.js']);
      const commit = await workspace.commitTree(mended, base, 'Green');
      await this.keep(state);
      return { state, delivered: { ...state, revision: 4, published: commit } };
    },
  };
}

let north, south;
beforeAll(async () => ([north, south] = await Promise.all([worker('north'), worker('south')])));

test('another host goes on from the checkpoint, and the first can then not deliver', async () => {
  const { state, delivered } = await north.work('story-001');
  const history = scene.onRemote('log', '--patch', '-m', scene.leaseOf('story-001'));
  expect(history).toContain('+paid for');
  expect(history).toContain('+key = ');
  expect(readFileSync(join(state.where.worktree, 'src/leak.js'), 'utf8')).toContain('only-on-north');
  expect(history).not.toContain('only-on-north');

  const site = await south.site('story-001');
  const moved = await takeOver(site, site.previous);
  expect(readFileSync(join(moved.where.worktree, 'src/new.js'), 'utf8')).toBe('paid for\n');
  expect(readFileSync(join(moved.where.dir, 'steps/003/kept/summary.md'), 'utf8')).toBe('Done.\n');

  await expect(north.keep(delivered, state)).rejects.toMatchObject({ type: 'LeaseLost' });
  expect(scene.pushesOf('story-001')).toEqual([]);
  expect(existsSync(join(state.where.dir, 'env.json'))).toBe(false);
  await south.keep({ ...moved, revision: 4, published: moved.candidate.commit }, moved);
  expect(scene.pushesOf('story-001')).toEqual([moved.candidate.commit]);

  const left = async (days) => {
    for (const { pool } of [north, south]) await pool.removeOld(Date.now() + days * 24 * 3600_000);
    return [state, moved].map(({ where }) => existsSync(where.dir));
  };
  expect([await left(1), await left(4)]).toEqual([
    [true, true],
    [false, true],
  ]);
});

test('a push that arrived unheard is not taken for a lost lease, and delivers once', async () => {
  const { state, delivered } = await north.work('story-002');
  const file = join(state.where.dir, 'lease.json');
  const before = readFileSync(file);
  await north.keep(delivered, state);
  writeFileSync(file, before);
  await north.keep(delivered, state);
  expect(scene.pushesOf('story-002')).toEqual([delivered.published]);

  // What is logged once the branch is out reaches the remote too.
  writeAll(state.where.record, { 'events.log': 'Completed\n' });
  await north.keep(delivered);
  expect(scene.onRemote('show', `${scene.leaseOf('story-002')}:record/events.log`)).toBe('Completed');
});

describe('a run with work that is pushed', () => {
  let state, delivered, lease;
  beforeAll(async () => {
    ({ state, delivered } = await north.work('story-003'));
    lease = north.pool.leaseOf(state.where.dir);
  });

  it("is read from its checkpoint, and the person's repository gains nothing", async () => {
    const place = { project: { root: scene.root, top: scene.root } };
    const remote = { name: 'origin', key: poolKey(repositoryOf(scene.remote), '') };
    const read = (id) =>
      fetchRun(place as never, remote as never, { ...emptyMemo(workflowOf(id)), isOpen: true } as never);
    await expect(read('story-009')).rejects.toThrow('has no checkpoint on origin');
    scene.git('config', '--add', 'remote.origin.fetch', '+refs/storyrun/*:refs/storyrun/*');
    const holdings = () => [scene.git('for-each-ref'), scene.git('count-objects', '-v')];
    const before = holdings();
    const { work, state: shown } = await read('story-003');
    const patch = await work.git.run(['diff-tree', '-p', `${work.from}^{tree}`, work.to]);
    rmSync(join(shown.where.dir, '../..'), { recursive: true });
    expect(patch).toContain('+paid for');
    expect(holdings()).toEqual(before);

    // Nothing vouches for it, so what is no object's id never reaches git.
    await lease.keep({ ...state, revision: 4, tree: '--stat' });
    const unpacked = unpackRecord(Git.at(scene.remote), scene.leaseOf('story-003'), join(scene.folder, 'record'));
    await expect(unpacked).rejects.toThrow('is no checkpoint');
  });

  it('keeps its secret masked once the worker has another, and the run has dropped its environment', async () => {
    await joinPool(north.pool.home, { ...north.machine.env, WORKER_SECRET: 'the-next-one-4Tq8Zw' });
    await lease.keep({ ...state, revision: 5 });
    await forgetEnv(state.where.dir);
    await lease.keep({ ...state, revision: 6 });
    const history = scene.onRemote('log', '--patch', '-m', scene.leaseOf('story-003'));
    expect(history).toContain('+key = ');
    expect(history).not.toContain('only-on-north');
  });

  it("never replaces a person's commit on the remote's branch", async () => {
    scene.git('push', '--quiet', 'origin', 'main:story/story-003');
    await expect(lease.keep(delivered, state)).rejects.toThrow('did not take the checkpoint');
    expect(scene.pushesOf('story-003')).toEqual([base]);
    expect(scene.checkpoint('story-003').revision).toBe(6);
  });

  it('is not taken up from a copy of its checkpoint in another repository', async () => {
    const copy = join(scene.folder, 'copy.git');
    scene.git('clone', '--quiet', '--mirror', scene.remote, copy);
    const site = await (await worker('west', copy)).site('story-003');
    await expect(takeOver(site, site.previous)).rejects.toThrow(`was not made for ${repositoryOf(copy)}`);
  });

  it('is removed once it is cancelled, or was taken while it stood still, but not while it waits for a person', async () => {
    const isKept = async ({ pool }, run, status) => {
      await saveState({ ...run, hold: { status } });
      await pool.removeOld(Date.now() + 4 * 24 * 3600_000);
      return existsSync(run.where.dir);
    };
    expect(await isKept(north, state, 'escalated')).toBe(true);
    const site = await south.site('story-003');
    const moved = await takeOver(site, site.previous);
    await north.site('story-003');
    expect(await isKept(north, state, 'escalated')).toBe(false);
    expect(await isKept(south, moved, 'cancelled')).toBe(false);
  });
});

test("a batch's limits go along with a run, and count what other workers have spent", async () => {
  const runs = ['story-006', 'story-007'].map((id) => ({ id, spentUsd: 0 }));
  const { state } = await north.work('story-006');
  const batch = await north.pool.batchFor(state.workflowId, { startedAt: 1, runs, maxCostUsd: 2 });
  await north.keep({ ...state, revision: 4, batch, turns: [{ costUsd: 1.5 }] });
  const site = await south.site('story-006');
  const moved = await takeOver(site, site.previous);
  const lines = new StoryQueues({ home: south.pool.home, syncRun: async () => {} });
  const limitOfSibling = async () => (await lines.of(moved)).limitFor({ ...moved, id: 'story-007' }, south.pool);
  expect(await limitOfSibling()).toBeUndefined();

  // Only the checkpoint has this turn.
  await south.keep({ ...moved, revision: 5, turns: [{ costUsd: 1.5 }, { costUsd: 0.5 }] });
  expect(await limitOfSibling()).toMatchObject({ code: 'batch_max_cost' });
});

test("a checkpoint that is changed, or another run's, is not taken up", async () => {
  await north.work('story-004');
  const lease = scene.leaseOf('story-004');
  scene.git('fetch', '--quiet', 'origin', lease);
  scene.git('checkout', '--quiet', 'FETCH_HEAD');
  const change = (files) => {
    writeAll(scene.root, files);
    scene.commit('Edit');
    scene.git('push', '--quiet', 'origin', `HEAD:${lease}`);
  };
  scene.onRemote('update-ref', lease.replace('004', '005'), lease);
  await expect(south.site('story-005')).rejects.toThrow('belongs to another run');

  change({ 'run/steps/003/kept/summary.md': 'Other.\n' });
  const site = await south.site('story-004');
  await expect(takeOver(site, site.previous)).rejects.toThrow('has a changed file');
  change({ 'checkpoint.json': readFileSync(join(scene.root, 'checkpoint.json'), 'utf8').replace('north', 'south') });
  await expect(south.site('story-004')).rejects.toThrow('is not signed');
});
