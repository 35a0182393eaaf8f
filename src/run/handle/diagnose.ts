import type { WorkflowExecutionDescription } from '@temporalio/client';
import { DISK_FULL } from '../../platform/temporal/names.js';
import { oneLine } from '../../platform/text.js';
import type { RunState } from '../state/state.js';
import type { Link } from './engine-connection.js';
import { failingTask, faultsIn } from './history.js';
import { describeWorkflow } from './workflow.js';

const DEADLINE_MS = 10_000;
const LONGEST_CAUSE = 600;

function failingStep({ raw }: WorkflowExecutionDescription): Trouble | undefined {
  const failure = faultsIn(raw)[0]?.lastFailure;
  if (!failure) return undefined;
  const cause = oneLine(failure.message ?? '', LONGEST_CAUSE);
  return failure.applicationFailureInfo?.type === DISK_FULL
    ? { code: 'disk_full', message: cause }
    : { code: 'step_failing', message: `A step has failed and is being tried again: ${cause}` };
}

/** Says what keeps the run's workflow from moving. If nothing does, it starts the workflow or has it catch up. */
export async function reviveOrExplain(link: Link, state: RunState): Promise<Trouble | undefined> {
  const { client } = await link.open();
  return client.withDeadline(Date.now() + DEADLINE_MS, async () => {
    await (await link.handleOf(state)).repair();
    const workflow = await describeWorkflow(client, state.workflowId);
    const isOpen = workflow?.status.name === 'RUNNING';
    const failed = isOpen && (await failingTask(client, workflow));
    if (failed) {
      const cause = oneLine(failed.failure?.message ?? 'Temporal gives no message.', LONGEST_CAUSE);
      const cure = 'Nothing is lost: it goes on once the cause is fixed, or storyrun is upgraded.';
      return { code: 'workflow_task_failing', message: `The run's workflow task keeps failing: ${cause} ${cure}` };
    }
    if (isOpen && workflow.raw.pendingActivities?.length) return failingStep(workflow);
    if (!isOpen || !workflow.raw.pendingWorkflowTask) await link.syncRun(state);
    return undefined;
  });
}

/** Why a run is not moving, when its state does not say. */
export interface Trouble {
  code: 'disk_full' | 'step_failing' | 'workflow_task_failing' | 'engine_down' | 'worktree_deleted';
  message: string;
}
