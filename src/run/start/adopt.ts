import { randomBytes } from 'node:crypto';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { orIfMissing } from '../../platform/files/files.js';
import { worktreeDirOf } from '../../platform/git/workspace/layout.js';
import { placeTrees } from '../../platform/git/workspace/trees-folder.js';
import { turnRecordDir } from '../folder/record.js';
import { createState, readState, runDirOf, stepDir, workflowIdOf } from '../folder/store.js';
import type { LocatedRun } from '../handle/locate.js';
import type { RunState } from '../state/state.js';

/** Gives a completed story, of which only the record is left, a place in this home. Its branch has all the work. */
export function asAdopted({ state, home, key, project }: LocatedRun): RunState {
  const workflowId = workflowIdOf(key, state.id);
  const dir = runDirOf(home.dir, workflowId) as string;
  placeTrees(dir, project.top);
  const where = { ...state.where, dir, worktree: worktreeDirOf(project, dir) };
  return {
    ...state,
    workflowId,
    where,
    nonce: randomBytes(8).toString('hex'),
    steps: [],
    queue: [],
  };
}

export async function adopt(state: RunState): Promise<RunState> {
  const { dir, record } = state.where;
  // The next report quotes the stages' summaries.
  for (const { step, stage } of state.turns.filter(({ accepted }) => accepted)) {
    const outputs = join(turnRecordDir(record, step, stage), 'outputs');
    await orIfMissing(cp(outputs, join(stepDir(dir, step), 'kept'), { recursive: true }), undefined);
  }
  return (await createState(state)) ? state : ((await readState(dir)) ?? state);
}
