// The activities of the `follow` workflow. They read what is followed from owner-only files, so a caller can make them
// look sooner, and grant no work. No text from the forge is in their results.
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { join } from 'node:path';
import { Follower } from '../follow/follower.js';
import { projectOfFollow, type FollowActivities } from '../follow/protocol.js';
import { startFollower } from '../follow/start.js';
import { isFollowed } from '../forge/following.js';
import { messageOf } from '../platform/errors.js';
import { KeyedMutex } from '../platform/keyed-mutex.js';
import { groupsOf } from '../platform/lists.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { workflowIdsIn } from '../run/folder/store.js';
import type { WorkflowAccess } from '../run/handle/workflow.js';
import { asActivity } from './as-activity.js';

export function followActivities(engine: WorkflowAccess): FollowActivities {
  const followers = new Map<string, Follower>();
  // An attempt that Temporal has given up on may still be running.
  const locks = new KeyedMutex();

  function withFollower<T>(work: (follower: Follower) => Promise<T>): Promise<T> {
    const project = projectOfFollow(Context.current().info.workflowExecution?.workflowId ?? '');
    if (!project) throw ApplicationFailure.nonRetryable('This id names no project.', 'NoSuchProject');
    const follower = followers.get(project) ?? new Follower(engine, project);
    followers.set(project, follower);
    return asActivity(() =>
      locks
        .runExclusive(project, () => work(follower))
        .catch((error: unknown) => {
          console.error(`Cannot follow the pull requests of ${project}: ${messageOf(error)}`);
          const failure = ApplicationFailure.retryable("The look broke off. The worker's log says why.", 'Fault');
          throw Object.assign(failure, { stack: '' });
        }),
    );
  }
  return {
    deleteEarlierHistory: (runId) =>
      withFollower(async () => {
        const { workflowExecution, namespace } = Context.current().info;
        const request = { namespace, workflowExecution: { workflowId: workflowExecution?.workflowId, runId } };
        // A cluster may not allow this, and then its retention does the work.
        await engine.client.workflowService.deleteWorkflowExecution(request).catch(() => {});
      }),
    lookAtForge: () => withFollower((follower) => follower.look()),
    tendPullRequest: (story) => withFollower((follower) => follower.tend(story)),
  };
}

/** Starts the workflows that are missing, since a start may have failed or the database been lost. */
export async function startFollowers(engine: EngineAccess): Promise<void> {
  const { dir } = engine.home;
  const followed = (await workflowIdsIn(dir)).filter((id) => isFollowed(join(dir, 'runs', id)));
  for (const [project] of groupsOf(followed, (id) => id.split('/')[0] ?? ''))
    await startFollower(engine, project, { isNew: false });
}
