import type { Deps } from '../activities/host/deps.js';
import { runActivities } from '../activities/index.js';
import { followActivities } from '../activities/follow.js';
import { outboundActivities } from '../activities/outbound.js';
import { scheduleActivities } from '../activities/schedules.js';
import { runningEngine, workflowUrl } from '../engine/running.js';

export function createActivities(deps: Omit<Deps, 'accounts'>): object {
  const uiUrlOf = (workflowId: string): string | null => workflowUrl(runningEngine(deps.home), workflowId);
  return {
    ...runActivities({ ...deps, uiUrlOf }),
    ...outboundActivities(deps),
    ...followActivities(deps),
    ...scheduleActivities(deps),
  };
}
