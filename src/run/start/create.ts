import { describeOrigins } from '../../project/config/overrides.js';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { exists } from '../../platform/files/files.js';
import { worktreeDirOf } from '../../platform/git/workspace/layout.js';
import { placeTrees } from '../../platform/git/workspace/trees-folder.js';
import { say } from '../../platform/terminal/output.js';
import { oneLine } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { mirrorState } from '../folder/record.js';
import { createState, runDirOf, saveEnv, savePlan, workflowIdOf } from '../folder/store.js';
import type { Link } from '../handle/engine-connection.js';
import type { ProjectFolders } from '../handle/locate.js';
import { shellEnv } from '../handle/shell.js';
import { initialState, type NewRun, type RunState } from '../state/state.js';
import { facts } from '../view/describe.js';
import { statusJson } from '../view/status-json.js';

export type RunOutline = Omit<NewRun, 'id' | 'title' | 'nonce' | 'workflowId' | 'where' | 'plan' | 'startedAt'>;

/**
 * Makes a run of any kind, which its workflow then begins. Gives nothing if another command has just taken the id. `onCreated`
 * comes once the id is this command's, and before anything can move.
 */
export async function createRun(
  { project, home, key, runsDir }: ProjectFolders,
  plan: Plan,
  outline: RunOutline,
  onCreated?: (state: RunState) => Promise<void>,
): Promise<RunState | undefined> {
  const { id, title } = plan.story.story;
  const workflowId = workflowIdOf(key, id);
  const dir = runDirOf(home.dir, workflowId) as string;
  placeTrees(dir, project.top);
  const worktree = outline.build?.inPlace ? project.root : worktreeDirOf(project, dir);
  const state = initialState({
    ...outline,
    id,
    title,
    workflowId,
    nonce: randomBytes(8).toString('hex'),
    where: { ...project, dir, record: join(runsDir, id), worktree },
    storyFile: plan.taskRun || plan.build ? undefined : plan.storyFile,
    plan: await savePlan(dir, plan),
    startedAt: Date.now(),
  });
  // The environment is saved first, since a worker that starts takes up any run that it finds.
  if (!(await exists(join(dir, 'state.json')))) await saveEnv(dir, shellEnv());
  if (!(await createState(state))) return undefined;
  await mirrorState(state);
  await onCreated?.(state);
  return state;
}

export function introduce(
  link: Link,
  state: RunState,
  { origins }: Plan,
  { payers, warnings }: { payers: string[]; warnings: string[] },
): void {
  const { id, title, kind, branch, baseRef, tree } = state;
  for (const warning of warnings) say(`note: ${warning}`, 'yellow');
  say(`${id}: ${oneLine(title)}`, 'bold');
  say(
    facts(
      ['Branch', kind !== 'task' && `${branch}, from ${baseRef}${tree ? ', with the work saved on it' : ''}`],
      ['Settings', describeOrigins(origins)],
      ['Paid by', payers.join('; ')],
      ['Temporal', statusJson(state, link.engine()).ui_url],
    ),
  );
}
