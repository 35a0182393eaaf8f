// Creates a run's folder on the worker that has claimed it, either for a new run or from a checkpoint.
import { randomBytes } from 'node:crypto';
import { join, relative } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { writeJson, writeText } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { Store } from '../../platform/git/store/store.js';
import { storeDirOf, worktreeDirOf } from '../../platform/git/workspace/layout.js';
import { placeTrees, treesDirOf } from '../../platform/git/workspace/trees-folder.js';
import { Mask } from '../../platform/secrets/mask.js';
import type { Plan } from '../../project/plan/plan.js';
import { EventLog } from '../../reporting/log/event-log.js';
import { mirrorState } from '../../run/folder/record.js';
import { readPlan, runDirOf, savePlan, saveState } from '../../run/folder/store.js';
import { openRunWorkspace } from '../../run/folder/workspace.js';
import { initialState, type NewRun, type RunState } from '../../run/state/state.js';
import { freshMark } from '../../run/steps/worktree.js';
import { unpackCheckpoint, type Checkpoint } from '../checkpoint.js';
import { poolEnv } from '../membership.js';
import type { Mirror } from '../mirror.js';
import { movedState } from '../move.js';
import { poolKey } from '../names.js';
import type { Pool } from './pool.js';

export interface Claim {
  pool: Pool;
  mirror: Mirror;
  workflowId: string;
  host: string;
  /** The checkpoint that the lease ref points to now. */
  previous: Checkpoint | undefined;
}

type Start = Pick<NewRun, 'branch' | 'base' | 'baseRef' | 'dependencies' | 'allowRed' | 'batch'>;

export async function beginRun(
  claimed: Claim,
  folder: string,
  plan: Plan,
  start: Start,
  requestId: string,
): Promise<RunState> {
  const { id, title } = plan.story.story;
  const where = await prepareFolders(claimed, folder, start.base);
  const state: RunState = {
    ...initialState({
      ...start,
      id,
      title,
      where,
      workflowId: claimed.workflowId,
      nonce: randomBytes(8).toString('hex'),
      plan: await savePlan(where.dir, plan),
      startedAt: Date.now(),
    }),
    pool: { host: claimed.host },
    requests: [requestId],
  };
  return takeLease(claimed, state, `Taken by ${claimed.host}`);
}

export async function takeOver(claimed: Claim, checkpoint: Checkpoint): Promise<RunState> {
  const { top, root } = checkpoint.state.where;
  const folder = relative(top, root);
  // Anyone who can push could copy in a signed checkpoint, with its plan's commands, from a repository that this worker
  // does not serve.
  if (!claimed.workflowId.startsWith(`${poolKey(claimed.mirror.repository, folder)}/`))
    throw new UserError(`The checkpoint of ${claimed.workflowId} was not made for ${claimed.mirror.repository}.`);
  const where = await prepareFolders(claimed, folder, checkpoint.state.base);
  const state = movedState(checkpoint.state, where, claimed.host);
  await unpackCheckpoint(await claimed.mirror.git(), checkpoint, state);
  const plan = await readPlan(where.dir, state.plan);
  await writeJson(join(where.record, 'plan.json'), plan);
  if (state.tree) {
    await writeText(freshMark({ runDir: where.dir }), '');
    await (await openRunWorkspace(state, plan.config, await poolEnv(claimed.pool.home))).ensure(state.base, state.tree);
  }
  return takeLease(claimed, state, `${claimed.host} takes over from ${checkpoint.state.pool?.host}`);
}

/**
 * Removes what this worker has left from holding the run earlier, since the checkpoint is newer, and prepares the
 * folders.
 */
async function prepareFolders(claimed: Claim, folder: string, base: string): Promise<RunState['where']> {
  const { pool, mirror, workflowId, previous } = claimed;
  const project = mirror.project(folder);
  const dir = runDirOf(pool.home.dir, workflowId) as string;
  const record = join(project.root, '.harness', 'runs', workflowId.split('/')[1] as string);
  await pool.leaseOf(dir).giveUp();
  // The state goes first, so that a half-deleted folder is not mistaken for a run.
  for (const path of [join(dir, 'state.json'), join(dir, 'lease.json'), treesDirOf(dir), dir, record])
    await remove(path);
  await mirror.git(folder);
  const store = new Store(storeDirOf(dir), project.top, await poolEnv(pool.home));
  await store.ensure();
  for (const commit of previous ? [previous.commit, base] : [base]) await store.fetch(commit);
  placeTrees(dir, project.top);
  return { ...project, dir, record, worktree: worktreeDirOf(project, dir) };
}

/**
 * Saves the state and pushes the first checkpoint. This worker gets the run only if its push is the first to move the
 * lease.
 */
async function takeLease({ pool, mirror, previous }: Claim, state: RunState, message: string): Promise<RunState> {
  const epoch = (previous?.epoch ?? 0) + 1;
  await new EventLog(
    () => state,
    () => new Mask([]),
  ).note(-epoch, message);
  await saveState(state);
  await mirrorState(state);
  const lease = pool.leaseOf(state.where.dir);
  const { repository } = mirror;
  await lease.write({ repository, holder: pool.home.taskQueue, epoch, commit: previous?.commit ?? null, revision: -1 });
  await lease.keep(state);
  return state;
}
