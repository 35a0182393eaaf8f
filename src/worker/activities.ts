import type { Client } from '@temporalio/client';
import { runActivities } from '../activities/index.js';
import { pullActivities } from '../activities/pull-request.js';
import type { Lines } from '../activities/line.js';
import type { Pool } from '../activities/pool/pool.js';
import { scheduleActivities } from '../activities/schedules.js';
import { sweepActivities } from '../activities/sweep.js';
import type { Home } from '../host/home.js';
import { runningEngine, workflowUrl } from './engine.js';

export function createActivities(world: { home: Home; client: Client; lines: Lines; pool: Pool }): object {
  const uiUrlOf = (workflowId: string): string | null => workflowUrl(runningEngine(world.home), workflowId);
  return {
    ...runActivities({ ...world, uiUrlOf }),
    ...sweepActivities(world),
    ...scheduleActivities(world),
    ...pullActivities(world),
  };
}
