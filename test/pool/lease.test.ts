// Two homes and a remote, with no Temporal: each test does by hand what a claim and a step would.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beginRun, takeOver } from '../../src/activities/pool/move-in.js';
import { Pool } from '../../src/activities/pool/pool.js';
import { openHome } from '../../src/host/home.js';
import { readCheckpoint } from '../../src/host/pool/checkpoint.js';
import { joinPool } from '../../src/host/pool/settings.js';
import { saveEnv } from '../../src/host/runs/store.js';
import { openRunWorkspace } from '../../src/host/runs/workspace.js';
import { Scene, writeAll } from './scene.js';

const scene = new Scene('', { 1: [], 2: [], 3: [], 4: [] });
afterAll(() => scene.remove());
const base = scene.git('rev-parse', 'HEAD');

async function worker(name) {
  const machine = scene.machine(name);
  writeAll(machine.dir, { 'pool.yaml': `repositories:\n  - ${scene.remote}\n` });
  const pool = new Pool(await openHome(machine.dir));
  await joinPool(pool.home, machine.env);
  const [mirror] = await pool.load();
  const site = async (id) => {
    const workflowId = `pool-0123456789ab/${id}`;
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
});

test("a person's commit on the remote's branch is never replaced", async () => {
  const { state, delivered } = await north.work('story-003');
  scene.git('push', '--quiet', 'origin', 'main:story/story-003');
  await expect(north.keep(delivered, state)).rejects.toThrow('did not take the checkpoint');
  expect(scene.pushesOf('story-003')).toEqual([base]);
  expect(scene.checkpoint('story-003').revision).toBe(3);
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
