import { join } from 'node:path';
import { writeJson } from '../../platform/files/files.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import { readStored } from '../../platform/files/stored.js';
import type { Workspace } from '../../platform/git/types.js';
import { mergeEdits } from '../../platform/git/workspace/merge-edits.js';
import { openWorkspace } from '../../platform/git/workspace/workspace.js';
import type { Env } from '../../platform/processes/variables.js';
import type { Config } from '../../project/config/schema.js';
import type { RunState } from '../state/state.js';

const leftoversFile = (dir: string): string => join(dir, 'leftovers.json');

/** What the setup command has made in the worktree that git does not ignore. */
const readLeftovers = async (dir: string): Promise<string[]> =>
  (await readStored<{ paths: string[] }>(leftoversFile(dir)))?.paths ?? [];

export async function addLeftovers(dir: string, paths: string[]): Promise<void> {
  await writeJson(leftoversFile(dir), { format: 1, paths: [...new Set([...(await readLeftovers(dir)), ...paths])] });
}

/** A run's workspace, with all that the engine itself put in the worktree kept out of its snapshots. */
export async function openRunWorkspace(
  { where, branch, build }: RunState,
  config: Config,
  env: Env,
): Promise<Workspace> {
  const disposable = [...(config.test_report ? [config.test_report] : []), ...config.build_state].map(cleanPattern);
  const exclude = [...disposable, ...config.copy_files.map(cleanPattern), ...(await readLeftovers(where.dir))];
  // In place, these are the person's live settings and records, and must never be put back to an earlier state.
  if (build?.inPlace) for (const patterns of [exclude, disposable]) patterns.push('.harness', config.runs_dir);
  return openWorkspace({
    project: { root: where.root, top: where.top },
    dir: where.dir,
    branch,
    env,
    exclude,
    disposable,
    inPlace: build?.inPlace,
  });
}

/** The work of both worktrees as one tree: `tree`, with what can be joined of the edits of a stage that works beside. */
export async function withEditsBeside(workspace: Workspace, { beside }: RunState, tree: string): Promise<string> {
  return beside ? (await mergeEdits(workspace, { since: beside.start, ours: tree, theirs: beside.tree })).tree : tree;
}
