import { LRUCache } from 'lru-cache';
import type { Workspace } from '../platform/git/types.js';
import type { Mask } from '../platform/secrets/mask.js';
import type { RunState } from '../run/state/state.js';

/** By run, plan and object. Each checkpoint names mostly the same ones. */
const clean = new LRUCache<string, true>({ max: 10_000 });

/** Gives a snapshot's or a candidate's own id, or that of a copy with the secrets that an agent wrote there masked. */
export type Masker = (type: 'tree' | 'commit', id: string) => Promise<string>;

export function maskerFor(state: RunState, workspace: Workspace, mask: Mask): Masker {
  const { nonce, plan, base, parent, published, delivered, dependencies = [] } = state;
  // These came from the remote, or have been searched on their way to it.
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
