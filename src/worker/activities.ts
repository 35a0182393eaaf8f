import type { World } from '../activities/desk.js';
import { runActivities } from '../activities/index.js';
import { pullActivities } from '../activities/pull-request.js';
import { scheduleActivities } from '../activities/schedules.js';
import { sweepActivities } from '../activities/sweep.js';
import { runningEngine, workflowUrl } from './engine.js';

export function createActivities(world: Omit<World, 'accounts'>): object {
  const uiUrlOf = (workflowId: string): string | null => workflowUrl(runningEngine(world.home), workflowId);
  return {
    ...runActivities({ ...world, uiUrlOf }),
    ...sweepActivities(world),
    ...scheduleActivities(world),
    ...pullActivities(world),
  };
}
