import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { serverArguments } from '../../dist/engine/server.js';
import { freePort } from '../../dist/platform/network/ports.js';
import { packagePath } from '../../dist/platform/package.js';
import { copyRun } from '../copies.js';
import { figure, inNodeStarts, seconds } from '../measure.js';
import { BIN, storyIds } from '../scene.js';

export async function commands(scene) {
  const project = scene.project();
  await project.cli('run', 'story-001');
  for (const id of storyIds(999, 2)) copyRun(project, 'story-001', id);
  const listed = JSON.parse(await project.cli('status', '--json')).length;
  const command = async (work, most, ...args) => {
    const run = () => execFileSync(process.execPath, [BIN, ...args], { cwd: project.root, env: project.env });
    const { starts, detail } = await inNodeStarts(21, () => seconds(run));
    return figure(work, starts, most, 'node starts', detail);
  };
  return [await command(`status with ${listed} runs`, 10, 'status'), await command('--help', 2, '--help')];
}

/** Temporal's server and a worker that has no activities, started side by side. */
async function bareStart({ env, folder }) {
  const port = await freePort();
  const args = serverArguments({ port, uiPort: await freePort(undefined, port), database: join(folder, 'bare.db') });
  let server;
  try {
    return await seconds(() => {
      server = spawn(env.STORYRUN_TEMPORAL_BIN, args, { env, stdio: 'ignore' });
      execFileSync(process.execPath, [packagePath('bench/bare-worker.js'), `127.0.0.1:${port}`], { env });
    });
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

export async function coldStart(scene) {
  const { starts, detail } = await inNodeStarts(7, () => seconds(() => scene.up()).finally(() => scene.cli('down')));
  const floor = await inNodeStarts(7, () => bareStart(scene));
  const bare = `a bare server and worker take ${floor.starts.toFixed(0)} starts`;
  return [figure('Cold start of the engine', starts, null, 'node starts', `${detail}; ${bare}`)];
}
