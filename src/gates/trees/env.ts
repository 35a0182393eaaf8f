import { cloneNameOf } from '../../platform/git/workspace/layout.js';
import { withVariables, type Env } from '../../platform/processes/variables.js';
import { digestOf } from '../../platform/text.js';
import type { GateContext } from '../context.js';

export type TreeName = 'worktree' | 'clone';

/** The second worktree and each further clone have an id, a setup and a home of its own, under this name. */
export const nameOfTree = ({ workspace }: Pick<GateContext, 'workspace'>, tree: TreeName): string =>
  tree === 'clone' ? cloneNameOf(workspace.cloneNumber) : workspace.isBeside ? 'beside' : tree;

/**
 * Returns the environment of every job in a tree. The tree's id has only lower-case letters and digits, so that it fits
 * in a database's name. CI is set because without it a test tool may reuse the user's dev server, write a missing
 * snapshot or update a stale lock file, and pass.
 */
export function treeEnv(context: GateContext, tree: TreeName): Env {
  const name = nameOfTree(context, tree);
  const STORYRUN_TREE_ID = name[0] + digestOf(context.nonce + name.replace(/\D/g, '')).slice(0, 11);
  return withVariables({ ...context.env, CI: 'true', STORYRUN_TREE_ID }, context.config.env);
}

/** Many commit hooks skip their work under CI, so they get it only as the person's own commits would. */
export function hookEnv(context: GateContext): Env {
  const { CI, ...env } = treeEnv(context, 'clone');
  const own = withVariables(context.env, context.config.env).CI;
  return own === undefined ? env : { ...env, CI: own };
}
