// The activities of a run's workflow. Any local client can call them with anything, so each acts only on the private
// part of its input, and only if that was made for this very call.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { atPresentLocation } from '../run/folder/project-location.js';
import { holdsRun, runDirOf } from '../run/folder/store.js';
import {
  FAILURES,
  STAGE_ACTIVITIES,
  type Binding,
  type Calls,
  type StepInput,
  type WithPrivate,
} from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';
import { STEP_ACTIVITIES } from '../run/state/steps.js';
import { Accounts } from '../turns/accounts.js';
import { asActivity, type Attempt } from './as-activity.js';
import type { Deps } from './host/deps.js';
import { Run, outdated } from './host/run.js';
import { StepRunner } from './host/step-runner.js';
import { loadRun } from './load-run.js';
import { readRequest } from './read-request.js';
import { runStep } from './run-step.js';

type Input<T> = NonNullable<WithPrivate<T & Binding>['private']>;

function verified<T>(payload: WithPrivate<T & Binding> | undefined): Input<T> {
  const { activityType, workflowExecution } = Context.current().info;
  const input = payload?.private;
  if (
    input?.activity === activityType &&
    input.run === workflowExecution?.workflowId &&
    input.runId === workflowExecution.runId
  )
    return input;
  throw ApplicationFailure.nonRetryable("This input was not made for this call by the run's own workflow.", 'Unsigned');
}

export function runActivities(parts: Omit<Deps, 'accounts'>): object {
  const { home, client, queues } = parts;
  const deps = { ...parts, accounts: new Accounts(home, client) };
  const open = new Map<string, { runner: StepRunner; callers: number }>();

  /** `work` returns the part of the result that any client may read, and the private part. */
  function activity<T extends { state?: RunState }>(
    work: (
      runner: StepRunner,
      input: Input<T>,
      attempt: Attempt,
    ) => Promise<{ clear?: object; answer?: object } | void>,
  ): (payload?: WithPrivate<T & Binding>) => Promise<object | undefined> {
    const call = async (
      payload: WithPrivate<T & Binding> | undefined,
      attempt: Attempt,
    ): Promise<object | undefined> => {
      const input = verified(payload);
      const dir = runDirOf(home.dir, input.run);
      if (!dir || !(await holdsRun(dir)))
        throw ApplicationFailure.nonRetryable('This home has no such run.', FAILURES.noSuchRun);
      if (input.activity !== 'loadRun' && input.execution !== input.runId) throw outdated();

      const entry = open.get(dir) ?? { runner: new StepRunner(new Run(dir, deps), deps), callers: 0 };
      open.set(dir, entry);
      entry.callers++;
      try {
        await entry.runner.run.open(input.state);
        const { clear, answer } = (await work(entry.runner, input, attempt)) ?? {};
        return answer && { ...clear, private: { ...answer, run: input.run, ticket: input.ticket } };
      } finally {
        if (--entry.callers === 0 && !entry.runner.run.hasSteps()) open.delete(dir);
      }
    };
    return (payload) => asActivity((attempt) => call(payload, attempt), { outlastsCancellation: true });
  }

  const calls: { [Name in keyof Calls]: (run: Run, input: Input<Calls[Name][0]>) => Promise<Calls[Name][1] | void> } = {
    loadRun: (run, input) => loadRun(deps, run, input),
    saveSnapshot: (run, input) => run.save(input),
    readRequest: (run, input) => readRequest(deps, run, input),
    async checkQueue(run, { state }) {
      run.refuseOutdated(state);
      const ruling = await (await queues.of(state)).decide(atPresentLocation(state));
      return ruling && { ruling };
    },
    pushCheckpoint: async (run) => ({ posted: await run.pushCheckpoint() }),
    cancelWorkflow: (_run, { run, runId }) =>
      client.workflow
        .getHandle(run, runId)
        .cancel()
        .then(() => {}),
  };
  const step = activity<StepInput>((runner, input, attempt) => runStep(deps, runner, input, attempt));
  return Object.fromEntries([
    ...[...Object.values(STEP_ACTIVITIES), ...STAGE_ACTIVITIES.values()].map((name) => [name, step]),
    ...Object.entries(calls).map(([name, work]) => [
      name,
      activity(async ({ run }, input) => ({ answer: (await work(run, input as never)) ?? undefined })),
    ]),
  ]);
}
