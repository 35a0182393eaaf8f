// How a run's workflow calls its activities, and how far it trusts what comes back.
import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  scheduleActivity,
  scheduleLocalActivity,
  sleep,
  uuid4,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import { FAILURES, activityOf, type Calls, type StepInput, type WithPrivate } from '../run/protocol.js';
import type { StepEvent } from '../run/state/events.js';
import { describeStep } from './rules.js';

/**
 * Jobs have time limits of their own, and a further attempt re-attaches to them. Attempts have no limit here, since a
 * restart or a sleep uses one too. The activity counts its real faults, and gives up after about an hour of them.
 */
const POLICY = {
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '6 seconds',
  retry: { initialInterval: '300 ms', backoffCoefficient: 1.5, maximumInterval: '30 seconds' },
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
} satisfies ActivityOptions;

const QUICK = { startToCloseTimeout: '1 minute', retry: { maximumAttempts: 1 } } as const;

const SUMMARIES: Record<keyof Calls, string> = {
  loadRun: 'Read the snapshot',
  saveSnapshot: 'Write the snapshot',
  checkQueue: 'Ask for a slot',
  readRequest: 'Read the request',
  pushCheckpoint: 'Push the checkpoint',
  cancelWorkflow: 'End as canceled',
};

/** A local activity's failure is not wrapped. */
function failureIn(error: unknown): ApplicationFailure | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  return cause instanceof ApplicationFailure ? cause : undefined;
}

export const failedAs = (error: unknown, ...types: string[]): boolean => types.includes(failureIn(error)?.type ?? '');

/** Any client of the server can answer an activity, but only the worker can name the call's ticket in private. */
const answerTo = <T>(ticket: string, value: unknown): T | undefined => {
  const answer = (value as WithPrivate<T & { ticket: string }> | undefined)?.private;
  return answer?.ticket === ticket ? answer : undefined;
};

export class Activities {
  /** The execution that this history began as. */
  execution: string | undefined;

  private bound<T>(activity: string, ticket: string, input: T): WithPrivate<T> {
    const { workflowId, runId } = workflowInfo();
    return { private: { ...input, run: workflowId, activity, ticket, runId, execution: this.execution } };
  }

  /**
   * Calls an activity that does short work. It runs as a local activity first, and if that fails, as one that shows
   * why.
   */
  async call<Name extends keyof Calls>(name: Name, input: Calls[Name][0]): Promise<Calls[Name][1]> {
    const summary = SUMMARIES[name];
    for (let isLocal = name !== 'pushCheckpoint'; ; isLocal = false) {
      const ticket = uuid4();
      const args = [{ ...this.bound(name, ticket, input), isLocal }];
      try {
        const result = await (isLocal
          ? scheduleLocalActivity(name, args, { ...QUICK, summary })
          : scheduleActivity(name, args, { ...POLICY, summary }));
        const answer = answerTo<Calls[Name][1]>(ticket, result);
        if (answer || !['loadRun', 'readRequest', 'pushCheckpoint'].includes(name)) return answer as Calls[Name][1];
      } catch (error) {
        if (failedAs(error, ...Object.values(FAILURES))) throw failureIn(error);
      }
      if (!isLocal) await sleep('1 second', { summary: 'Before another try' });
    }
  }

  /** Returns nothing if the step has to be asked for again. */
  async step({ state, step }: StepInput, ticket: string): Promise<StepEvent | undefined> {
    const name = activityOf(step);
    const input = { step: step.id, attempt: state.attempt, ...this.bound(name, ticket, { state, step }) };
    const result = await scheduleActivity(name, [input], {
      ...POLICY,
      summary: describeStep(step, state.attempt),
    }).catch((error: unknown) => {
      if (failedAs(error, FAILURES.outdated, FAILURES.noSuchRun, FAILURES.leaseLost)) throw error;
      // A failure that only a person can fix carries the outcome.
      return isCancellation(error) ? undefined : failureIn(error)?.details?.[0];
    });
    return answerTo<{ event: StepEvent }>(ticket, result)?.event;
  }
}
