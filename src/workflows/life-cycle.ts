// How the workflow of any kind of run begins and ends.
import { CancellationScope, CancelledFailure, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import type { PooledInput } from '../pool/protocol.js';
import { FAILURES, inputOf, type RunInput, type RunResult, type SentRequest } from '../run/protocol.js';
import { failedAs } from './calls.js';
import { listen } from './controls.js';
import { shown } from './memo.js';
import { hasEnded, summaryOf } from './rules.js';
import { Run } from './run.js';

const MAX_HISTORY = 2000;
/** Anyone can choose the input. With less, a run on hold would continue as new for ever. */
const LEAST_MAX_HISTORY = 20;

/** Reads the run's snapshot, lets `work` do its steps, and ends the workflow as the run has ended. */
export function withRun(
  input: RunInput | undefined,
  requests: SentRequest[],
  work: (run: Run) => Promise<void>,
): Promise<RunResult> {
  const maxHistory = typeof input?.maxHistory === 'number' ? Math.max(input.maxHistory, LEAST_MAX_HISTORY) : undefined;
  const historyIsLong = (): boolean =>
    workflowInfo().continueAsNewSuggested || workflowInfo().historyLength >= (maxHistory ?? MAX_HISTORY);
  const whole = CancellationScope.current();
  const run = new Run(historyIsLong);
  listen(run, input?.signals, requests);

  return CancellationScope.nonCancellable(async () => {
    try {
      await work(run);
    } catch (error) {
      const { memo } = workflowInfo();
      if (!failedAs(error, FAILURES.leaseLost, FAILURES.noSuchRun) || typeof memo?.poolQueue !== 'string') throw error;
      const options = { workflowType: 'pooled', taskQueue: memo.poolQueue, memo };
      const backToPool = makeContinueAsNewFunc<(input: PooledInput) => Promise<void>>(options);
      const { id, revision = 0 } = shown();
      return backToPool({ story: id, project: String(input?.project ?? ''), revision });
    }
    run.isClosing = true;
    const { state } = run;
    // By default the next execution would get the memo that this one began with.
    if (!hasEnded(state))
      return makeContinueAsNewFunc({ memo: workflowInfo().memo })({ ...inputOf(state), maxHistory });
    const { status, branch, commit } = summaryOf(state);
    if (status === 'completed') return { status, branch, commit };

    // Temporal shows a workflow as Canceled only if its cancellation was requested.
    const isRequested = whole.cancelRequested.catch(() => {});
    if (!whole.consideredCancelled) await run.activities.call('cancelWorkflow', { state });
    await isRequested;
    throw new CancelledFailure('The run was cancelled.');
  });
}
