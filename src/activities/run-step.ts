// Runs a step as an activity, and sorts its endings into results, further attempts and failures.
import { ApplicationFailure } from '@temporalio/activity';
import { UserError, isDiskFull, messageOf } from '../platform/errors.js';
import { stopJobsUnder } from '../platform/jobs/index.js';
import { clip } from '../platform/text.js';
import { stepDir } from '../run/folder/store.js';
import { RERUN_UPDATE, type Binding, type StepInput, type WithPrivate } from '../run/protocol.js';
import type { StepEvent } from '../run/state/events.js';
import { spendsRerun } from '../run/transitions/turns.js';
import { outcomeSummary } from '../run/view/temporal-ui.js';
import type { Attempt } from './as-activity.js';
import type { Deps } from './host/deps.js';
import type { Run } from './host/run.js';
import type { StepRunner } from './host/step-runner.js';

/** A step is tried this often after passing faults. With the waits of the retry policy, that takes about an hour. */
export const MAX_FAULTS = 130;
const PATIENCE_MS = 30_000;

type Input = StepInput & Binding & { run: string };

export async function runStep(
  deps: Deps,
  runner: StepRunner,
  input: Input,
  attempt: Attempt,
): Promise<{ clear: object; answer: { event: StepEvent } }> {
  for (let due: StepInput = input; ;) {
    const { step } = due;
    const { event, isNew } = await runner
      .do(due)
      .catch(async (error: unknown) => ({ event: await afterFault(runner.run, step, error, attempt), isNew: true }));
    if (event.type === 'broke') {
      const details = { private: { run: input.run, ticket: input.ticket, event } };
      throw ApplicationFailure.nonRetryable(`Only a person can fix this: ${event.code}.`, 'NeedsPerson', details);
    }
    const rerun = spendsRerun(event) && (await askForRerun(deps, input, event));
    if (!rerun) return { clear: outcomeSummary(event), answer: { event } };
    // The next attempt finds this outcome on file, asks the workflow for the rerun again, and then does it.
    if (isNew) throw failureOfTurn(event);
    due = rerun;
  }
}

/** An error that is thrown from here is retried by Temporal, and shown by `status` meanwhile. */
async function afterFault(run: Run, step: StepInput['step'], error: unknown, attempt: Attempt): Promise<StepEvent> {
  if (error instanceof ApplicationFailure) throw error;
  const ending = { step: step.id, activeMs: 0 };
  if (run.isStopped(step)) return { ...ending, type: 'interrupted' };
  if (isDiskFull(error))
    throw new Error(`The disk is full. The run goes on once there is room. ${messageOf(error)}`, { cause: error });
  const message = (await run.maskIfKnown()).text(messageOf(error));
  if (!(error instanceof UserError) && ++attempt.faults < MAX_FAULTS) throw new Error(message, { cause: error });
  await stopJobsUnder(stepDir(run.dir, step.id));
  return { ...ending, type: 'broke', code: 'broken', message: clip(message, 2000) };
}

/** The workflow counts the turn and its cost at once, and says whether the stage has another. */
async function askForRerun(
  { client }: Deps,
  { run, runId, ticket }: Input,
  event: StepEvent,
): Promise<StepInput | undefined> {
  const ask = () =>
    client.workflow
      .getHandle(run, runId)
      .executeUpdate<WithPrivate<Partial<StepInput> & { ticket: string }>, [object]>(RERUN_UPDATE, {
        args: [{ ...outcomeSummary(event), private: { run, ticket, event } }],
      });
  // If the workflow cannot be reached, the outcome is this activity's result, and the next turn gets an activity of its
  // own.
  const { private: answer } = (await client.withDeadline(Date.now() + PATIENCE_MS, ask).catch(() => undefined)) ?? {};
  return answer?.ticket === ticket && answer.state && answer.step
    ? { state: answer.state, step: answer.step }
    : undefined;
}

function failureOfTurn(event: StepEvent): ApplicationFailure {
  const [type, message] =
    event.type === 'turn-ended' && event.outputs
      ? ['InvalidOutputs', "The agent's outputs were not valid."]
      : ['AgentFailed', 'The agent failed before it had finished.'];
  return ApplicationFailure.create({ type, message, nextRetryDelay: '100 ms' });
}
