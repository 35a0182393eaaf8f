// Restarts workflows that have ended or cannot go on. Temporal sends no notice of those, so the worker has to look.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StoryQueues } from '../../batch/queue.js';
import { oldInboxOf } from '../../run/folder/old-inbox.js';
import { restoreSnapshot } from '../../run/folder/restore.js';
import { readStop } from '../../run/folder/stop-file.js';
import { readCheckedState, readState, runDirOf, workflowIdsIn } from '../../run/folder/store.js';
import { RunHandle, versionOf, type WorkflowAccess } from '../../run/handle/workflow.js';
import type { RunState } from '../../run/state/state.js';
import { hasEnded, isQueued, shouldMove } from '../../run/state/status.js';

const LOOK_EVERY_MS = 5000;
/** Searches overlap, since Temporal's lists lag and its clock is not this machine's. */
const OVERLAP_MS = 60_000;

type OnError = (what: string, error: unknown) => void;

const listOf = ({ client, home }: WorkflowAccess, filter: string) =>
  client.workflow.list({ query: `TaskQueue = '${home.taskQueue}' AND ${filter}` });

/**
 * Runs before the worker polls, because new code must not replay an old history: each such run starts a new execution
 * from its snapshot. Returns what is left to do once the worker polls.
 */
export async function takeUpRuns(
  engine: WorkflowAccess,
  queues: StoryQueues,
  onError: OnError,
): Promise<() => Promise<void>> {
  const versions = new Map<string, unknown>();
  for await (const { workflowId, memo } of listOf(engine, "ExecutionStatus = 'Running'"))
    versions.set(workflowId, memo?.version);

  const later: (() => Promise<void>)[] = [];
  for (const id of await workflowIdsIn(engine.home.dir)) {
    const dir = join(engine.home.dir, 'runs', id);
    const state = await readCheckedState(dir).catch(() => undefined);
    const isServed = (run: RunState): boolean => versions.get(run.workflowId) === versionOf(engine.rules, run);
    const wake = async (run: RunState | undefined): Promise<void> => {
      // A queued run needs no workflow yet, since the queue signals it when its time comes.
      if (run?.queueing) await queues.of(run);
      if (!run || isServed(run)) return;
      const isAsked = (await oldInboxOf(dir)).length > 0;
      if (isAsked || (shouldMove(run) && !isQueued(run))) await new RunHandle(engine, run).sync();
    };
    const mayHaveWorkflow = state && (versions.has(state.workflowId) || (state.pool && !hasEnded(state)));
    if (state && ((mayHaveWorkflow && !isServed(state)) || (await readStop(dir))))
      await new RunHandle(engine, state).repair().catch((error: unknown) => onError(dir, error));
    const take = async (): Promise<void> => wake(state ?? (await restoreSnapshot(engine.client, dir)));
    later.push(() => take().catch((error: unknown) => onError(dir, error)));
  }
  return async () => {
    for (const take of later) await take();
  };
}

/** Terminating a workflow cancels its run. A reset also terminates one, and the new execution then has to act. */
export async function watchForTerminations(
  engine: WorkflowAccess,
  stopping: AbortSignal,
  onError: OnError,
): Promise<void> {
  let seen = new Set<string>();
  for (let since = 0; !stopping.aborted; await sleep(LOOK_EVERY_MS, undefined, { signal: stopping }).catch(() => {})) {
    const [now, listed] = [Date.now(), new Set<string>()];
    try {
      const filter = `ExecutionStatus = 'Terminated' AND CloseTime > '${new Date(since).toISOString()}'`;
      for await (const { workflowId, runId, memo } of listOf(engine, filter)) {
        const dir = !seen.has(runId) && runDirOf(engine.home.dir, workflowId);
        const state = dir && (await readState(dir).catch(() => undefined));
        // A workflow of another version was terminated by an upgrade, not by a person.
        if (state && !hasEnded(state) && memo?.version === versionOf(engine.rules, state))
          await new RunHandle(engine, state).sync();
        listed.add(runId);
      }
      [since, seen] = [now - OVERLAP_MS, listed];
    } catch (error) {
      if (since > 0 && now - since < OVERLAP_MS + 2 * LOOK_EVERY_MS) onError('terminated workflows', error);
    }
  }
}
