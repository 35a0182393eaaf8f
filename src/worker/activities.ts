import type { Deps } from '../activities/host/deps.js';
import { runActivities } from '../activities/index.js';
import { outboundActivities } from '../activities/outbound.js';
import { scheduleActivities } from '../activities/schedules.js';
import { runningEngine, workflowUrl } from '../engine/running.js';

export function createActivities(world: Omit<Deps, 'accounts'>): object {
  const uiUrlOf = (workflowId: string): string | null => workflowUrl(runningEngine(world.home), workflowId);
  return {
    ...runActivities({ ...world, uiUrlOf }),
    ...outboundActivities(world.home),
    ...scheduleActivities(world),
  };
}
