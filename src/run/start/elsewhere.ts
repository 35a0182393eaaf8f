import { join, posix } from 'node:path';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import { parseJson } from '../../platform/json.js';
import { loadConfig } from '../../project/config/load.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { standingOf } from '../../project/stories/standing.js';
import { runDirOf, workflowIdOf } from '../folder/store.js';
import { readRun, type ProjectFolders } from '../handle/locate.js';
import { initialState, type RunState } from '../state/state.js';

/** A completed story that has no run and no record here, as far as its branch tells. No engine can move it. */
export async function deliveredElsewhere(place: ProjectFolders, idOrPath: string): Promise<RunState | undefined> {
  const { project, home, key, runsDir } = place;
  const id = storyIdOf(idOrPath);
  const workflowId = workflowIdOf(key, id);
  const dir = runDirOf(home.dir, workflowId);
  if (!dir || (await readRun(place, id))) return undefined;
  const { config } = await loadConfig(project);
  const git = Git.at(project.root);
  const { ref: baseRef, commit: base } = await resolveBase(project.top, config.base_branch);
  const standing = await standingOf(git, config, base, id);
  if (standing.kind !== 'completed') return undefined;

  const { branch, commit, dependencies } = standing;
  const report = `./${posix.join(config.history_dir, id, 'report.json')}`;
  const { title = id } = (parseJson((await git.ask(['cat-file', 'blob', `${commit}:${report}`])) ?? '') ?? {}) as {
    title?: unknown;
  };
  const delivered = (await git.run(['rev-list', '--max-count=1', commit, '--', report])) || commit;
  const where = { ...project, dir, record: join(runsDir, id), worktree: join(dir, 'worktree') };
  const run = { id, title: String(title), workflowId, where, branch, baseRef, base, dependencies };
  const state = initialState({ ...run, nonce: '', plan: '', allowRed: false, startedAt: 0 });
  return { ...state, completed: true, delivered };
}
