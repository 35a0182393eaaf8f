import {
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { LOOK_SIGNAL, type FollowActivities } from '../follow/protocol.js';

const MAX_HISTORY = 1000;

// What the forge or git refuses is a result, so this policy is only for a dead worker or a broken disk.
const activities = (summary: string): FollowActivities =>
  proxyActivities<FollowActivities>({
    summary,
    startToCloseTimeout: '1 hour',
    heartbeatTimeout: '8 seconds',
    retry: { initialInterval: '1 second', maximumInterval: '1 minute' },
  });

/**
 * Stays with a project's pull requests until each is merged or closed. One workflow serves them all, so that one list
 * from the forge does too. Its history has only stories' ids and what was done. `follow/rules.ts` has the rules.
 */
export async function follow(): Promise<void> {
  let hasNews: boolean;
  setHandler(defineSignal(LOOK_SIGNAL), () => void (hasNews = true));
  setDefaultSignalHandler(() => {});
  // Polls would add megabytes a day to the database, for as long as it keeps histories. Each run's log has what was done.
  const earlier = workflowInfo().continuedFromExecutionRunId;
  if (earlier) await activities('Delete the history of earlier polls').deleteEarlierHistory(earlier);
  while (workflowInfo().historyLength < MAX_HISTORY) {
    hasNews = false;
    const { stories, waitMs } = await activities('See which pull requests have changed').lookAtForge();
    for (const story of stories) await activities(story).tendPullRequest(story);
    if (waitMs === null && !hasNews) return;
    // The wait also covers a rate limit.
    await condition(() => hasNews, waitMs ?? 1, { summary: 'Until the next look' });
  }
  return continueAsNew<typeof follow>();
}
