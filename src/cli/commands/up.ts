import { ensureEngine } from '../../engine/engine.js';
import { readRecord } from '../../engine/records.js';
import { openHome } from '../../platform/home.js';
import { print, printJson } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { joinPool } from '../../pool/membership.js';
import { repositoryOf } from '../../pool/names.js';
import { shellEnv } from '../../run/handle/shell.js';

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
