import { join } from 'node:path';
import { exists, readTextIfExists } from '../../platform/files/files.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import { nextId } from '../../platform/ids.js';
import { loadTaskPlan, type TaskRunOutline } from '../../project/plan/load-task.js';
import { turnRecordDir } from '../folder/record.js';
import { stepDir } from '../folder/store.js';
import { follow, type FollowOptions } from '../follow/follow.js';
import type { Link } from '../handle/engine-connection.js';
import { runIds, type ProjectFolders } from '../handle/locate.js';
import { handOver } from '../handle/requests.js';
import type { RunState } from '../state/state.js';
import { createRun, introduce } from './create.js';
import { checkRunnable } from './refusals.js';

export interface TaskRunRequest extends Omit<TaskRunOutline, 'id' | 'name'> {
  /** `inspect` gives the ids inspect-001, inspect-002 and so on. */
  prefix: string;
  /** The commit that it reads. Default: HEAD. */
  base?: string;
}

/** Starts a run whose turns only read, and returns once the engine has it. A refusal comes before anything is made. */
export async function startTasks(place: ProjectFolders, link: Link, request: TaskRunRequest): Promise<RunState> {
  const { project } = place;
  const { prefix, base: wanted = 'HEAD', ...outline } = request;
  const { ref: baseRef, commit: base } = await resolveBase(project.top, wanted);
  const id = nextId(prefix, await runIds(place));
  const { plan, warnings } = await loadTaskPlan(project, { ...outline, id, name: prefix });
  const { payers } = await checkRunnable(project, plan, base);
  await link.start();

  // This branch exists only in the worktree.
  const state = await createRun(place, plan, { kind: 'task', allowRed: false, branch: id, baseRef, base });
  // Another command took the id just now.
  if (!state) return startTasks(place, link, request);
  introduce(link, state, plan, { payers, warnings });
  return handOver(link, state);
}

/** Starts a task run and follows it, as `run` does a story. Its outputs are all there once `state.completed`. */
export async function runTasks(
  place: ProjectFolders,
  link: Link,
  request: TaskRunRequest,
  options: FollowOptions = {},
): Promise<{ state: RunState; exitCode: number }> {
  const started = await startTasks(place, link, request);
  const { states, exitCode } = await follow(link, [started], options);
  return { state: states[0] ?? started, exitCode };
}

/** A file that a task's accepted turn wrote, and so one that fits its schema. `task` counts from 0. */
export async function taskOutput({ turns, where }: RunState, task: number, file: string): Promise<string | undefined> {
  const turn = turns.findLast((candidate) => candidate.accepted && candidate.task === task);
  if (!turn) return undefined;
  const kept = join(stepDir(where.dir, turn.step), 'kept');
  const folder = (await exists(kept)) ? kept : join(turnRecordDir(where.record, turn.step, turn.stage), 'outputs');
  return readTextIfExists(join(folder, file));
}
