import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  proxyLocalActivities,
  scheduleActivity,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { DELIVERIES, RETRY_NOW_SIGNAL, targetOf, type Outcome, type RetryPolicy } from '../outbound/protocol.js';

const MAX_HISTORY = 500;
const TIMEOUTS = { startToCloseTimeout: '1 day', heartbeatTimeout: '8 seconds' } as const;

const { readRetryPolicy } = proxyLocalActivities<{ readRetryPolicy(): Promise<RetryPolicy> }>({
  summary: 'Read how often to try',
  startToCloseTimeout: '1 minute',
});

/**
 * Delivers a project's briefs, a notice or a pull request. It is a workflow of its own, so that no run waits for it.
 */
export async function outbound(): Promise<Outcome> {
  const target = targetOf(workflowInfo().workflowId);
  if (!target) throw ApplicationFailure.nonRetryable('This id names nothing to deliver.', 'NoSuchDelivery');
  const { activity, summary } = DELIVERIES[target.kind];

  let hasNews: boolean;
  setHandler(defineSignal(RETRY_NOW_SIGNAL), () => void (hasNews = true));
  setDefaultSignalHandler(() => {});
  while (workflowInfo().historyLength < MAX_HISTORY) {
    const retry = await readRetryPolicy();
    hasNews = false;
    const scope = new CancellationScope();
    const delivery = scope.run(() => scheduleActivity<Outcome>(activity, [], { ...TIMEOUTS, retry, summary }));
    await Promise.race([delivery.catch(() => {}), condition(() => hasNews)]);
    if (!hasNews) return delivery;
    scope.cancel();
  }
  return continueAsNew<typeof outbound>();
}
