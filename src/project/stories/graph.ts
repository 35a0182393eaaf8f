/** A story that a run was built on. */
export interface Dependency {
  id: string;
  branch: string;
  /** Its branch's tip at the time; for one that was merged, the base's commit. */
  commit: string;
  merged: boolean;
}

/** What each story depends on, by id. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/** Lists the stories reached from `ids`. Each comes after its dependencies, and otherwise in the order given. */
function walk(graph: Graph, ids: Iterable<string>): { order: string[]; cycle?: string[] } {
  const done = new Set<string>();
  let cycle: string[] | undefined;
  // This keeps its own stack, because a chain of stories may be deeper than the call stack allows.
  const path: { id: string; left: string[] }[] = [];
  const onPath = new Set<string>();
  const enter = (id: string): void => {
    if (onPath.has(id)) cycle ??= [...path.slice(path.findIndex((step) => step.id === id)).map((step) => step.id), id];
    if (done.has(id) || onPath.has(id)) return;
    onPath.add(id);
    path.push({ id, left: (graph.get(id) ?? []).toReversed() });
  };
  for (const id of ids) {
    enter(id);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.left.pop();
      if (next !== undefined) enter(next);
      else {
        path.pop();
        onPath.delete(top.id);
        done.add(top.id);
      }
    }
  }
  return { order: [...done], cycle };
}

/** A cycle that `ids` lead into, with its first story again at the end. */
export const cycleIn = (graph: Graph, ids: Iterable<string> = graph.keys()): string[] | undefined =>
  walk(graph, ids).cycle;

/** Sorts `ids` so that each comes after its dependencies, and otherwise keeps their order. */
export function inOrder(graph: Graph, ids: readonly string[] = [...graph.keys()]): string[] {
  const wanted = new Set(ids);
  return walk(graph, ids).order.filter((id) => wanted.has(id));
}

/** All that `id` depends on, directly or not, the deepest first. */
export const needsOf = (graph: Graph, id: string): string[] => walk(graph, [id]).order.filter((other) => other !== id);

/** All that depend on `id`, directly or not, in the order in which they can be built. */
export function dependantsOf(graph: Graph, id: string): string[] {
  const found = new Set([id]);
  for (const other of inOrder(graph)) if (graph.get(other)?.some((need) => found.has(need))) found.add(other);
  return [...found].slice(1);
}
