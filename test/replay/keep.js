import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { packagePath, thisBuild } from '../../dist/host/package.js';

const FOLDER = packagePath('test/fixtures/histories');

/** Writes a workflow's history once it is at rest. `scene` is the folder that it was made in. */
export async function keep(handle, name, scene) {
  /** Takes out this machine: process ids and the host's name, which clients give as their identity, and paths. */
  function scrub(key, value) {
    if (typeof value !== 'string') return value;
    if (key === 'data') return Buffer.from(scrub('', Buffer.from(value, 'base64').toString())).toString('base64');
    if (key === 'stackTrace') return '';
    return value.replaceAll(scene, '/scene').replace(/\d+@[\w.-]+/g, 'client');
  }
  for (let raw; !raw || raw.pendingActivities.length > 0 || raw.pendingWorkflowTask;)
    ({ raw } = await handle.describe());
  const history = JSON.parse(historyToJSON(await handle.fetchHistory()), scrub);
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, `${thisBuild().version}-${name}.json`), `${JSON.stringify(history)}\n`);
  console.log(`${name}: ${history.events.length} events`);
}
