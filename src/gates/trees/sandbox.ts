import { join } from 'node:path';
import { staysIn } from '../../platform/files/links.js';
import { cloneTopOf, scratchDirOf, storeDirOf } from '../../platform/git/workspace/layout.js';
import { isUnder } from '../../platform/sandbox/mounts.js';
import { hasSandbox, refuseSandboxInPlace, sandboxOf } from '../../platform/sandbox/settings.js';
import type { SandboxSpec } from '../../platform/sandbox/spec.js';
import type { GateContext } from '../context.js';
import { nameOfTree, type TreeName } from './env.js';

const topOf = ({ workspace, runDir }: Pick<GateContext, 'workspace' | 'runDir'>, tree: TreeName): string =>
  tree === 'clone' ? cloneTopOf(runDir, workspace.cloneNumber) : workspace.worktreeTop;

/**
 * Returns the sandbox for a job in a tree, if the config asks for one. Each tree has its own home folder, for what its
 * setup downloads.
 */
export function enclosureFor(context: GateContext, tree: TreeName): SandboxSpec | undefined {
  const { config, project, runDir } = context;
  const settings = sandboxOf(config);
  if (!settings) return undefined;
  const [top, store] = [topOf(context, tree), storeDirOf(runDir)];
  const scratch = join(scratchDirOf(runDir), nameOfTree(context, tree));
  // The config may have gained its sandbox since the build began.
  if (top === project.top) refuseSandboxInPlace(config);
  return {
    settings,
    shell: context.env,
    engineHome: context.homeDir,
    checkout: project.top,
    home: join(scratch, 'home'),
    writable: [top],
    readable: [join(store, 'objects'), join(store, 'submodules')],
    lfs: { shared: join(store, 'lfs'), own: join(scratch, 'lfs') },
    variables: Object.keys(config.env),
    hosts: [],
  };
}

/**
 * Whether the engine may use this path. A sandboxed job could have replaced part of it with a link that leads out of
 * the tree.
 */
export async function mayFollow(context: GateContext, path: string): Promise<boolean> {
  if (!hasSandbox(context.config)) return true;
  return staysIn(topOf(context, isUnder(path, topOf(context, 'clone')) ? 'clone' : 'worktree'), path);
}
