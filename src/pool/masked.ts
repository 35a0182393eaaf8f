import { LRUCache } from 'lru-cache';
import type { Workspace } from '../platform/git/types.js';
import type { Mask } from '../platform/secrets/mask.js';
import type { RunState } from '../run/state/state.js';

/** Objects known to hold no secret, by run, plan and id. Successive checkpoints name mostly the same ones. */
const clean = new LRUCache<string, true>({ max: 10_000 });

/**
 * Returns the id unchanged or, if an agent wrote secrets into that tree or commit, the id of a copy with them masked.
 */
export type Masker = (type: 'tree' | 'commit', id: string) => Promise<string>;

export function maskerFor(state: RunState, workspace: Workspace, mask: Mask): Masker {
  const { nonce, plan, base, parent, published, delivered, dependencies = [] } = state;
  // These objects came from the remote, or were searched for secrets before they were pushed.
  const known = new Set([base, parent, published, delivered, ...dependencies.map(({ commit }) => commit)]);
  return async (type, id) => {
    const key = `${nonce} ${plan} ${id}`;
    if (mask.secrets.length === 0 || known.has(id) || clean.has(key)) return id;
    const files: Record<string, Buffer> = {};
    for (const { path } of await workspace.leaks(mask, parent, id))
      files[path] = mask.bytes((await workspace.readFile(id, path)) ?? Buffer.alloc(0));
    if (Object.keys(files).length === 0) {
      clean.set(key, true);
      return id;
    }
    const tree = await workspace.withFiles(id, files);
    return type === 'tree' ? tree : workspace.commitTree(tree, parent, 'A candidate, with its secrets masked');
  };
}
