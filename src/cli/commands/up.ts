import { repositoryOf } from '../../core/pool/names.js';
import { plural } from '../../core/text.js';
import { openHome } from '../../host/home.js';
import { joinPool } from '../../host/pool/settings.js';
import { ensureEngine } from '../../worker/engine.js';
import { readRecord } from '../../worker/records.js';
import { print, printJson } from '../output.js';
import { shellEnv } from '../runs/shell.js';

export default async function up(options: { json?: boolean }): Promise<void> {
  const home = await openHome();
  const pool = await joinPool(home, shellEnv());
  const { address, namespace, uiUrl, serverPid, workerPid, version } = await ensureEngine(home);
  if (options.json) return printJson({ address, ui_url: uiUrl, server_pid: serverPid, worker_pid: workerPid });
  print('The engine is running.', 'green');
  print(`  Temporal  ${address} (${serverPid ? `embedded, pid ${serverPid}` : `namespace ${namespace}`})`);
  if (uiUrl) print(`  Web UI    ${uiUrl}`);
  print(`  Worker    storyrun ${version}, pid ${workerPid}`);
  const metrics = readRecord(home, 'settings')?.metrics;
  if (metrics) print(`  Metrics   http://${metrics}/metrics`);
  if (pool) print(`  Pool      ${plural(pool.slots, 'slot')} for ${pool.repositories.map(repositoryOf).join(', ')}`);
  print(`  Home      ${home.dir}`);
}
