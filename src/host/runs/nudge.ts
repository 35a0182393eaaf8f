import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { inline } from '../../core/report/markdown.js';
import type { RunState } from '../../core/run/state.js';
import { type SignalName, type RunInput } from '../../core/run/workflow.js';
import { oneLine } from '../../core/text.js';
import type { Home } from '../home.js';

const RETRY_MS = 500;
const MAX_TRIES = 20;
const HOW_TO =
  'The signals `pause`, `resume` and `cancel` need no input. Logs, the diff and the proof stay out of Temporal: `storyrun ui` shows them.';

/** Has the run's workflow look at its state and inbox. A closed or lost workflow is started again. */
export async function nudgeRun(client: Client, home: Home, run: RunState, input: RunInput): Promise<void> {
  // A run in the pool has its workflow on its repository's queue, and only an order starts that.
  if (run.pool) return client.workflow.getHandle(run.workflowId).signal('inbox' satisfies SignalName);
  const nudge = (): Promise<unknown> =>
    client.workflow.signalWithStart(run.kind, {
      workflowId: run.workflowId,
      taskQueue: home.taskQueue,
      args: [input],
      signal: 'inbox' satisfies SignalName,
      signalArgs: [],
      staticSummary: inline(oneLine(run.title, 100)),
      staticDetails: HOW_TO,
    });
  for (let tries = 1; ; tries++) {
    try {
      return void (await nudge());
    } catch (error) {
      // A server that has just started answers before it has loaded its namespaces.
      if ((error as Error).name !== 'NamespaceNotFoundError' || tries === MAX_TRIES) throw error;
      await sleep(RETRY_MS);
    }
  }
}
