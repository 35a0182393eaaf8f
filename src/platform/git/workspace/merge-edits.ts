import { isUtf8 } from 'node:buffer';
import { applyPatch, structuredPatch } from 'diff';
import { pathsOf } from '../change.js';
import { foldersOf } from '../delivery/references.js';
import { amongPaths } from '../store/trees.js';
import type { Workspace } from '../types.js';

/**
 * Adds the edits that lead from `since` to `theirs` to the tree `ours`, which has edits of its own. A file that both
 * changed is merged by line. Where that fails, ours stands, and the path is among the `conflicts`.
 */
export async function mergeEdits(
  workspace: Workspace,
  { since, ours, theirs }: { since: string; ours: string; theirs: string },
): Promise<{ tree: string; conflicts: string[] }> {
  const [own, edits] = await Promise.all([workspace.changes(since, ours), workspace.changes(since, theirs)]);
  // A file of one side may stand where the other has a folder.
  const ownFiles = pathsOf(own.filter(({ kind }) => kind !== 'deleted'));
  const [isInOwnFile, ownFolders] = [amongPaths(ownFiles), new Set(ownFiles.flatMap(foldersOf))];
  const ownPaths = new Set(pathsOf(own));
  const touchesOwn = (path: string): boolean => ownPaths.has(path) || isInOwnFile(path) || ownFolders.has(path);
  const shared = pathsOf(edits).filter(touchesOwn);
  const differing = new Set(shared.length > 0 ? pathsOf(await workspace.changes(ours, theirs)) : []);

  const merged: Record<string, string> = {};
  const conflicts: string[] = [];
  for (const path of shared.filter((one) => differing.has(one))) {
    const text = mergeText(await Promise.all([since, ours, theirs].map((tree) => workspace.readFile(tree, path))));
    if (text === false) conflicts.push(path);
    else merged[path] = text;
  }
  const taken = pathsOf(edits).filter((path) => !touchesOwn(path) || Object.hasOwn(merged, path));
  const tree = await workspace.withPathsFrom(ours, theirs, taken);
  return { tree: Object.keys(merged).length > 0 ? await workspace.withFiles(tree, merged) : tree, conflicts };
}

function mergeText(versions: (Buffer | undefined)[]): string | false {
  if (!versions.every((content) => content && isUtf8(content))) return false;
  const [since = '', ours = '', theirs = ''] = versions.map(String);
  return theirs === ours ? ours : applyPatch(ours, structuredPatch('', '', since, theirs));
}
