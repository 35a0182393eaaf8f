// A run's workflow, as the commands and the worker reach it. They start one from the snapshot when it cannot be used.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  WithStartWorkflowOperation,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
  type ApplicationFailure,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowOptions,
} from '@temporalio/client';
import { UserError } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { inline } from '../../platform/markdown/escape.js';
import type { Env } from '../../platform/processes/variables.js';
import { oneLine } from '../../platform/text.js';
import { readStop, removeStop } from '../folder/stop-file.js';
import { dropRequestEnv, saveRequestEnv } from '../folder/store.js';
import { FAILURES, inputOf, type SentRequest, type SignalName } from '../protocol.js';
import type { Request } from '../state/events.js';
import type { RunState } from '../state/state.js';
import { hasEnded } from '../state/status.js';
import { memoIn } from '../view/memo.js';
import { isHistoryUnusable, signalsNotTaken } from './history.js';

const RETRY_MS = 200;
const MAX_TRIES = 50;
/** This is longer than a command waits for its answer, with room for a cluster's clock to differ. */
const REQUEST_LIFE_MS = 300_000;
const HOW_TO =
  'The signals `pause`, `resume` and `cancel` need no input. Logs, the diff and the proof stay out of Temporal: `storyrun ui` shows them.';

export interface WorkflowAccess {
  client: Client;
  home: Home;
  /** The digest of the worker's workflow code. */
  rules: string;
}

/** A history can be replayed only by the code that made it, and only with the files of the run that it was made for. */
export const versionOf = (rules: string, { startedAt }: RunState): string => `${rules}-${startedAt}`;

export async function describeWorkflow(client: Client, id: string): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return await client.workflow.getHandle(id).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** Turns the refusal of an Update into the command's own error. */
export function refusalIn(error: unknown): UserError | undefined {
  const cause = error instanceof WorkflowUpdateFailedError ? (error.cause as ApplicationFailure) : undefined;
  if (cause?.type !== FAILURES.refused) return undefined;
  return new UserError(cause.message, { next: cause.details?.[0] as string | undefined });
}

/** The workflow ended before it took the Update, so the next execution has to. */
export const cameTooLate = (error: unknown): boolean =>
  error instanceof WorkflowNotFoundError ||
  (error instanceof WorkflowUpdateFailedError &&
    [FAILURES.closing, FAILURES.leaseLost, 'AcceptedUpdateCompletedWorkflow'].includes(
      (error.cause as ApplicationFailure).type ?? '',
    ));

async function retrying<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      // A server that has just started answers before it has loaded its namespaces.
      const isPassing = (error as Error).name === 'NamespaceNotFoundError' || cameTooLate(error);
      if (!isPassing || tries === MAX_TRIES) throw refusalIn(error) ?? error;
      await sleep(RETRY_MS);
    }
  }
}

export class RunHandle {
  constructor(
    private readonly engine: WorkflowAccess,
    private readonly state: RunState,
  ) {}

  /** Makes sure that the run has a workflow, and has that write the snapshot and ask for a slot. */
  sync(): Promise<void> {
    return retrying(async () => {
      if ((await this.repair()) !== 'serves') return;
      const { workflow } = this.engine.client;
      await workflow.signalWithStart(this.state.kind, { ...this.options(), signal: 'sync' satisfies SignalName });
    });
  }

  /** Returns once the snapshot reflects the request, or throws its refusal. Later jobs get `env`. */
  async send(request: Request, env?: Env): Promise<void> {
    const { workflowId, nonce, kind, where } = this.state;
    const id = randomBytes(16).toString('hex');
    const sent: SentRequest = { private: { run: workflowId, nonce, id, request, until: Date.now() + REQUEST_LIFE_MS } };
    if (env) await saveRequestEnv(where.dir, id, env);
    await retrying(async () => {
      await this.repair(request.type === 'pause' || request.type === 'cancel');
      const start = new WithStartWorkflowOperation(kind, {
        ...this.options(),
        workflowIdConflictPolicy: 'USE_EXISTING',
      });
      const options = { args: [sent] as [SentRequest], updateId: id, startWorkflowOperation: start };
      await this.engine.client.workflow.executeUpdateWithStart(request.type, options);
    }).catch(async (error: unknown) => {
      // After any other failure the request may yet be taken.
      if (error instanceof UserError) await dropRequestEnv(where.dir, id);
      throw error;
    });
  }

  /**
   * Acts on what became of the workflow: one that a person terminated means a cancelled run, and one whose history cannot
   * be replayed is replaced. Then hands over a stop that was asked for while the engine was down.
   */
  async repair(isStopping = false): Promise<'serves' | 'replaced' | 'elsewhere'> {
    const { client, home, rules } = this.engine;
    const { workflowId, pool, where } = this.state;
    const found = await describeWorkflow(client, workflowId);
    const status = found?.status.name;
    if (pool && !(found && this.isOwnInPool(found))) return 'elsewhere';

    const stop = isStopping ? undefined : await readStop(where.dir);
    const isOfThisRun = found && !isOfOtherRun(found, this.state);
    let signals: SignalName[] | undefined;
    if (status === 'TERMINATED' && isOfThisRun && !hasEnded(this.state)) signals = ['cancel'];
    else if (found && status === 'RUNNING') {
      const isOurs =
        found.taskQueue === home.taskQueue &&
        found.type === this.state.kind &&
        found.memo?.version === versionOf(rules, this.state);
      if (!isOurs || (await isHistoryUnusable(client, found)))
        signals = isOfThisRun ? await signalsNotTaken(client, found) : [];
    }
    if (signals) {
      const args = [{ ...inputOf(this.state), signals: [...signals, ...(stop ? [stop] : [])] }];
      const memo = { ...(pool && { poolQueue: found?.taskQueue, ...found?.memo }), ...this.options().memo };
      const workflowIdConflictPolicy = status === 'RUNNING' ? 'TERMINATE_EXISTING' : 'USE_EXISTING';
      await client.workflow.start(this.state.kind, { ...this.options(), args, memo, workflowIdConflictPolicy });
    } else if (stop) await client.workflow.signalWithStart(this.state.kind, { ...this.options(), signal: stop });
    if (stop) await removeStop(where.dir);
    return signals ? 'replaced' : pool && status !== 'RUNNING' ? 'elsewhere' : 'serves';
  }

  /** In 0.1.0 a pool's run stayed on its repository's queue. */
  private isOwnInPool(workflow: WorkflowExecutionDescription): boolean {
    const { taskQueue, type, memo } = workflow;
    return (
      taskQueue === this.engine.home.taskQueue ||
      (type === 'pooled' && !memo?.version && memoIn(workflow)?.host === this.state.pool?.host)
    );
  }

  private options(): WorkflowOptions & { args: unknown[] } {
    const { state, engine } = this;
    return {
      workflowId: state.workflowId,
      taskQueue: engine.home.taskQueue,
      args: [inputOf(state)],
      memo: { version: versionOf(engine.rules, state) },
      staticSummary: inline(oneLine(state.title, 100)),
      staticDetails: HOW_TO,
    };
  }
}

/** Whether the workflow belongs to an earlier run of the same id, whose folder has since been removed. */
const isOfOtherRun = ({ memo }: WorkflowExecutionDescription, state: RunState): boolean =>
  typeof memo?.version === 'string' ? !memo.version.endsWith(versionOf('', state)) : state.revision === 0;
