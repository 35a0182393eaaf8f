// npm run record:histories. Takes one story through every way of stopping, and keeps its workflow's history at each.
// Files of earlier versions stay: their runs may still be open.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { within } from '../../dist/host/jobs/family.js';
import { provideServerBinary } from '../../dist/worker/binary.js';
import { runningEngine } from '../../dist/worker/engine.js';
import { progressOn } from '../../dist/worker/progress.js';
import { killAll } from '../chaos/faults.js';
import { STORY, Scene } from '../chaos/scene.js';
import { keep } from './keep.js';

const scene = new Scene((await provideServerBinary(process.env, progressOn(process.stderr))).path);

async function reach(code) {
  const isThere = () => scene.state().hold?.code === code && scene.state().steps.length === 0;
  if (!(await within(600_000, isThere))) throw new Error(`The run did not stop for ${code}.`);
}

const turns = {
  implementer: [{ exit: 75, resetsIn: 5 }],
  tester: [{ exit: 75, resetsIn: 86_400 }, { blocked: 'Is ß an accent?' }],
};
writeFileSync(join(scene.folder, 'script.json'), JSON.stringify({ stories: scene.stories, turns }));
try {
  await scene.runToExit(0, 'run', STORY, '--detach');
  const connection = await Connection.connect({ address: runningEngine(scene.home).address });
  const handle = new Client({ connection }).workflow.getHandle(scene.state().workflowId);

  await within(600_000, () => scene.state().turns.length === 3);
  await reach('capacity');
  await keep(handle, 'paused', scene.folder);

  await handle.signal('resume');
  await reach('blocked');
  await keep(handle, 'escalated', scene.folder);

  await handle.cancel();
  await handle.result();
  await keep(handle, 'cancelled', scene.folder);

  await scene.runToExit(0, 'run', STORY);
  await handle.result();
  await keep(handle, 'completed', scene.folder);
  await connection.close();
} finally {
  await killAll(scene);
}
rmSync(scene.folder, { recursive: true });
