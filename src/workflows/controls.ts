// The signals, Updates and Queries of a run's workflow.
import {
  ApplicationFailure,
  CancellationScope,
  defineQuery,
  defineSignal,
  defineUpdate,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import {
  FAILURES,
  REQUEST_SIGNAL,
  RERUN_UPDATE,
  SIGNALS,
  UPDATES,
  type SentRequest,
  type SignalName,
  type StepInput,
  type WithPrivate,
} from '../run/protocol.js';
import type { Signal, StepEvent } from '../run/state/events.js';
import { failedAs } from './calls.js';
import { showAnswer } from './memo.js';
import { check, closing, refusal, unsigned } from './refusals.js';
import { summaryOf } from './rules.js';
import type { Run } from './run.js';

const MEANINGS: Record<SignalName, Signal | undefined> = {
  resume: { type: 'wake' },
  pause: { type: 'pause', now: false },
  'pause-now': { type: 'pause', now: true },
  cancel: { type: 'cancel' },
  'capacity-back': { type: 'capacity-back' },
  sync: undefined,
};

type Rerun = WithPrivate<{ ticket: string; event: StepEvent }>;

/** `signals` and `requests` came to the execution before this one. */
export function listen(run: Run, signals: unknown, requests: SentRequest[]): void {
  const onSignal = (name: SignalName): void => void (run.isClosing || run.inBackground(run.apply(MEANINGS[name])));
  for (const name of Array.isArray(signals) ? signals : []) if (SIGNALS.includes(name)) onSignal(name);
  for (const name of SIGNALS) setHandler(defineSignal(name), () => onSignal(name));
  setDefaultSignalHandler(() => {});
  CancellationScope.current().cancelRequested.catch(() => onSignal('cancel'));

  const { runId, continuedFromExecutionRunId } = workflowInfo();
  const onRequest = (execution: string | undefined, sent: SentRequest): void => {
    if (execution && isFor(execution, sent) && !run.isClosing) run.inBackground(takeAndAnswer(run, sent));
  };
  for (const sent of requests) onRequest(continuedFromExecutionRunId, sent);
  setHandler(defineSignal<[SentRequest]>(REQUEST_SIGNAL), (sent) => onRequest(runId, sent));
  for (const name of UPDATES)
    setHandler(defineUpdate<{ revision: number }, [SentRequest]>(name), (sent) => take(run, sent), {
      validator: (sent) => validate(run, sent),
    });
  setHandler(
    defineUpdate<WithPrivate<{ ticket: string } & Partial<StepInput>>, [Rerun]>(RERUN_UPDATE),
    (sent) => rerun(run, sent),
    {
      validator(sent) {
        if (!sent?.private?.event || !run.isRunning(sent.private.ticket)) throw unsigned();
      },
    },
  );

  setHandler(defineQuery('status'), () => (run.state ? summaryOf(run.state) : null));
  setHandler(defineQuery('snapshot'), () => ({ private: { run: workflowInfo().workflowId, snapshot: run.state } }));
}

const isFor = (execution: string, sent: SentRequest | undefined): boolean =>
  sent?.private?.run === workflowInfo().workflowId && sent.private.execution === execution;

function validate(run: Run, sent: SentRequest | undefined): void {
  const { workflowId, runId } = workflowInfo();
  const { request, nonce, id = '', until = Infinity } = sent?.private?.run === workflowId ? sent.private : {};
  if (!request) throw unsigned();
  if (until < Date.now()) throw refusal('The request is too old.', 'Give the command again.');
  if (run.isClosing || (!nonce && !isFor(runId, sent))) throw closing();
  // An Update that starts the workflow comes before the state. Its handler checks it then.
  if (run.state && !run.state.requests.includes(id)) check(run.state, request);
}

async function take(run: Run, sent: SentRequest): Promise<{ revision: number }> {
  if (!sent.private) throw unsigned();
  const { id, request, nonce } = sent.private;
  return { revision: await run.request(id, request, nonce) };
}

async function takeAndAnswer(run: Run, sent: SentRequest): Promise<void> {
  const id = sent.private?.id ?? '';
  try {
    showAnswer({ id, ...(await take(run, sent)) });
  } catch (error) {
    if (!failedAs(error, FAILURES.refused)) throw error;
    const { message, details } = error as ApplicationFailure;
    const [next, more] = (details ?? []) as [string?, { isNeedless?: boolean }?];
    const refusal = (next ? `${message} ${next}` : message).slice(0, 1000);
    showAnswer({ id, revision: run.state.revision, refusal, isNeedless: more?.isNeedless });
  }
}

async function rerun(run: Run, sent: Rerun): Promise<WithPrivate<{ ticket: string } & Partial<StepInput>>> {
  if (!sent.private) throw ApplicationFailure.nonRetryable('The turn is no longer on file.');
  const { ticket, event } = sent.private;
  return { private: { run: workflowInfo().workflowId, ticket, ...(await run.rerun(ticket, event)) } };
}
