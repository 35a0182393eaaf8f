import { condition, defineSignal, proxyActivities, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { PULL_SIGNAL, type PullActivities } from '../core/pulls/workflow.js';

// A failure of the remote or of GitHub is a result. So this policy is only for a dead worker or a broken disk.
const activities = proxyActivities<PullActivities>({
  summary: 'Push the branch and open its pull request',
  startToCloseTimeout: '1 day',
  heartbeatTimeout: '8 seconds',
  retry: { initialInterval: '1 second', maximumInterval: '1 minute' },
});

/** Apart from the run's own workflow, so that the run completes whatever becomes of this. */
export async function pullRequest(): Promise<void> {
  let isPoked: boolean;
  setHandler(defineSignal(PULL_SIGNAL), () => void (isPoked = true));
  setDefaultSignalHandler(() => {});
  for (;;) {
    isPoked = false;
    const waitMs = await activities.openPullRequest();
    if (waitMs === null && !isPoked) return;
    if (waitMs) await condition(() => isPoked, waitMs, { summary: 'Until the next try' });
  }
}
