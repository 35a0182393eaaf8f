// A worker of 0.1.0 was lost in the tester's turn. All that is left of the run is its checkpoint on the remote.
import { open } from './open.js';

it("takes over from the release's checkpoint, and repeats only the turn that was running", async () => {
  const { scene } = await open('0.1.0-pool');
  await scene.joinCluster();
  await scene.exits(0, 'up');
  expect(await scene.json('run', '--pool', 'pooled')).toMatchObject({ status: 'completed', cost_usd: 1.25 });
  expect(scene.stages('pooled')).toEqual(['tester', 'documenter', 'inspector', 'verifier']);
  expect(scene.git('--git-dir', scene.remote, 'show', 'story/pooled:src/slug.js')).toContain("normalize('NFD')");
  expect(await scene.json('report', 'pooled')).toMatchObject({ turns: 5, attempts: 1 });
  expect((await scene.exits(0, 'logs', 'pooled')).stdout).toMatch(/Taken by builder-1[^]*takes over from builder-1/);
}, 600_000);
