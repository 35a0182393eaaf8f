import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { isInLine, shouldMove } from '../core/run/status.js';
import { listFolder } from '../host/files.js';
import type { Home } from '../host/home.js';
import { nudgeRun } from '../host/runs/nudge.js';
import { pendingRequests, readState } from '../host/runs/store.js';
import type { Lines } from './line.js';

/**
 * For a worker that starts. The server may have lost a run's workflow with its database, and a command may have died
 * between leaving a request and saying so. One run that cannot be read does not keep the others waiting.
 */
export async function reviveRuns(
  { home, client, searchAttributes, lines }: { home: Home; client: Client; searchAttributes: boolean; lines: Lines },
  onError: (dir: string, error: unknown) => void,
): Promise<void> {
  const runs = join(home.dir, 'runs');
  for (const project of await listFolder(runs)) {
    for (const dir of (await listFolder(join(runs, project))).map((id) => join(runs, project, id))) {
      try {
        const state = await readState(dir);
        if (state?.pool) continue;
        // The line calls those that are queued, when their time comes.
        if (state?.line) await lines.of(state);
        if (state && ((shouldMove(state) && !isInLine(state)) || (await pendingRequests(dir)).length > 0))
          await nudgeRun(client, home, state, { searchAttributes });
      } catch (error) {
        onError(dir, error);
      }
    }
  }
}
