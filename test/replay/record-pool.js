// The second half of npm run record:histories. A story in the pool waits for another, is paused and steered in the queue,
// loses its worker in a turn, and is completed by a second.
import { Client, Connection } from '@temporalio/client';
import { SHORT, Scene } from '../pool/scene.js';
import startServer from '../support/start-server.js';
import stopServer from '../support/stop-server.js';
import { keep } from './keep.js';

await startServer();
const address = process.env.STORYRUN_TEST_ADDRESS;
const scene = new Scene(address, { 1: [], 2: [1] }, SHORT);
const connection = await Connection.connect({ address });
try {
  const desk = scene.machine('desk');
  const command = async (...args) => {
    const { exitCode, json, stderr } = await desk.cli(...args, '--json');
    if (exitCode !== 0) throw new Error(`storyrun ${args[0]} exited with ${exitCode}:\n${stderr}`);
    return json;
  };
  scene.script({ 'story-002/verifier': [{ waitFor: 'never' }] });
  const north = await scene.machine('north').serve({ takeover_seconds: 4 });
  const { workflow_id: id } = await command('run', '--pool', 'story-002', '--detach');
  await command('pause', 'story-002');
  await command('steer', 'story-002', 'Keep it short');
  await command('resume', 'story-002');
  await command('run', '--pool', 'story-001');

  await scene.called('story-002', 'verifier');
  await north.die();
  await scene.machine('south').serve({});
  await command('wait', 'story-002');
  const handle = new Client({ connection }).workflow.getHandle(id);
  await handle.result();
  await keep(handle, 'pooled', scene.folder);
} finally {
  await connection.close();
  await scene.remove();
  await stopServer();
}
