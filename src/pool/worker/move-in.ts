// Makes a run's folder on the host that has claimed it: a new run's, or one from a checkpoint.
import { randomBytes } from 'node:crypto';
import { join, relative } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { writeJson, writeText } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { storeDirOf, worktreeDirOf } from '../../platform/git/workspace/layout.js';
import { Store } from '../../platform/git/store/store.js';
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

export interface Site {
  pool: Pool;
  mirror: Mirror;
  workflowId: string;
  host: string;
  /** What the lease ref holds now. */
  previous: Checkpoint | undefined;
}

type Start = Pick<NewRun, 'branch' | 'base' | 'baseRef' | 'dependencies' | 'allowRed' | 'batch'>;

export async function beginRun(
  site: Site,
  folder: string,
  plan: Plan,
  start: Start,
  letter: string,
): Promise<RunState> {
  const { id, title } = plan.story.story;
  const where = await clearSite(site, folder, start.base);
  const state: RunState = {
    ...initialState({
      ...start,
      id,
      title,
      where,
      workflowId: site.workflowId,
      nonce: randomBytes(8).toString('hex'),
      plan: await savePlan(where.dir, plan),
      startedAt: Date.now(),
    }),
    pool: { host: site.host },
    requests: [letter],
  };
  return settle(site, state, `Taken by ${site.host}`);
}

export async function takeOver(site: Site, checkpoint: Checkpoint): Promise<RunState> {
  const { top, root } = checkpoint.state.where;
  const folder = relative(top, root);
  // Whoever can push can copy a signed checkpoint, and its plan's commands, from a repository that is not served here.
  if (!site.workflowId.startsWith(`${poolKey(site.mirror.repository, folder)}/`))
    throw new UserError(`The checkpoint of ${site.workflowId} was not made for ${site.mirror.repository}.`);
  const where = await clearSite(site, folder, checkpoint.state.base);
  const state = movedState(checkpoint.state, where, site.host);
  await unpackCheckpoint(await site.mirror.git(), checkpoint, state);
  const plan = await readPlan(where.dir, state.plan);
  await writeJson(join(where.record, 'plan.json'), plan);
  if (state.tree) {
    await writeText(freshMark({ runDir: where.dir }), '');
    await (await openRunWorkspace(state, plan.config, await poolEnv(site.pool.home))).ensure(state.base, state.tree);
  }
  return settle(site, state, `${site.host} takes over from ${checkpoint.state.pool?.host}`);
}

/** Whatever is left here of an earlier time with the run is behind the checkpoint. */
async function clearSite(site: Site, folder: string, base: string): Promise<RunState['where']> {
  const { pool, mirror, workflowId, previous } = site;
  const project = mirror.project(folder);
  const dir = runDirOf(pool.home.dir, workflowId) as string;
  const record = join(project.root, '.harness', 'runs', workflowId.split('/')[1] as string);
  await pool.leaseOf(dir).giveUp();
  // Its state first, since half a folder must not pass for a run.
  for (const path of [join(dir, 'state.json'), join(dir, 'lease.json'), treesDirOf(dir), dir, record])
    await remove(path);
  await mirror.git(folder);
  const store = new Store(storeDirOf(dir), project.top, await poolEnv(pool.home));
  await store.ensure();
  for (const commit of previous ? [previous.commit, base] : [base]) await store.fetch(commit);
  placeTrees(dir, project.top);
  return { ...project, dir, record, worktree: worktreeDirOf(project, dir) };
}

/** The run is this host's only if its push is the first to move the lease. */
async function settle({ pool, mirror, previous }: Site, state: RunState, news: string): Promise<RunState> {
  const epoch = (previous?.epoch ?? 0) + 1;
  await new EventLog(
    () => state,
    () => new Mask([]),
  ).note(-epoch, news);
  await saveState(state);
  await mirrorState(state);
  const lease = pool.leaseOf(state.where.dir);
  const { repository } = mirror;
  await lease.write({ repository, holder: pool.home.taskQueue, epoch, commit: previous?.commit ?? null, revision: -1 });
  await lease.keep(state);
  return state;
}
